version: "2"
run:
  build-tags: [install, manual]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 119
      tab-width: 4
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^records\.Store\.(Save|Remove)$
          msg: Only the pane table changes a record.
    depguard:
      # Imports run one way. Each rule lists the packages above its own, as docs/architecture.md draws them.
      rules:
        launchspec:
          files: ["${base-path}/launchspec/**"]
          deny:
            - pkg: github.com/berth/berth/sidecar
            - pkg: github.com/berth/berth/supervisor
            - pkg: github.com/berth/berth/cmd
            - pkg: github.com/berth/berth/fixtures
        sidecar:
          files: ["${base-path}/sidecar/**"]
          deny:
            - pkg: github.com/berth/berth/supervisor
            - pkg: github.com/berth/berth/cmd
            - pkg: github.com/berth/berth/fixtures
        supervisor:
          files: ["${base-path}/supervisor/**"]
          deny:
            - pkg: github.com/berth/berth/cmd
            - pkg: github.com/berth/berth/fixtures
        httpapi:
          files: ["**/supervisor/internal/httpapi/**", "!$test"]
          deny: [
            &server {pkg: github.com/berth/berth/supervisor/internal/server}]
        start:
          files: ["**/supervisor/internal/{start,limit,queue}/**", "!$test"]
          deny: [*server,
            &httpapi {pkg: github.com/berth/berth/supervisor/internal/httpapi}]
        move:
          files: ["**/supervisor/internal/move/**", "!$test"]
          deny: [*httpapi, *server, {pkg: github.com/berth/berth/supervisor/internal/limit},
            {pkg: github.com/berth/berth/supervisor/internal/queue},
            &start {pkg: github.com/berth/berth/supervisor/internal/start}]
        history-cleanup-fileaccess:
          files: ["**/supervisor/internal/{history,search,cleanup,fileaccess,usage}/**", "!$test"]
          deny: [*start, *httpapi, *server,
            &move {pkg: github.com/berth/berth/supervisor/internal/move}]
        launch-control-lending-notify:
          files: ["**/supervisor/internal/{launch,catalog,control,lending,notify,tally}/**", "!$test"]
          deny: [*move, *start, *httpapi, *server,
            &history {pkg: github.com/berth/berth/supervisor/internal/history},
            &cleanup {pkg: github.com/berth/berth/supervisor/internal/cleanup},
            &fileaccess {pkg: github.com/berth/berth/supervisor/internal/fileaccess}]
        joined:
          files: ["**/supervisor/internal/joined/**", "!$test"]
          deny: [*history, *cleanup, *fileaccess, *move, *start, *httpapi, *server,
            {pkg: github.com/berth/berth/supervisor/internal/launch}]
        layout:
          files: ["**/supervisor/internal/layout/**", "!$test"]
          deny: [*history, *cleanup, *fileaccess, *move, *start, *httpapi, *server,
            &launch {pkg: github.com/berth/berth/supervisor/internal/launch},
            &control {pkg: github.com/berth/berth/supervisor/internal/control},
            &lending {pkg: github.com/berth/berth/supervisor/internal/lending},
            &tally {pkg: github.com/berth/berth/supervisor/internal/tally},
            &notify {pkg: github.com/berth/berth/supervisor/internal/notify}]
        view:
          files: ["**/supervisor/internal/view/**", "!$test"]
          deny: [*launch, *control, *lending, *notify, *tally, *history, *cleanup, *fileaccess, *move, *start, *httpapi,
            *server,
            &layout {pkg: github.com/berth/berth/supervisor/internal/layout}]
        monitor-access:
          files: ["**/supervisor/internal/{monitor,access}/**", "!$test"]
          deny: [*layout, *launch, *control, *lending, *notify, *tally, *history, *cleanup, *fileaccess, *move, *start,
            *httpapi, *server,
            &view {pkg: github.com/berth/berth/supervisor/internal/view}]
        panes:
          files: ["**/supervisor/internal/panes/**", "!$test"]
          deny: [*view, *layout, *launch, *control, *lending, *notify, *tally, *history, *cleanup, *fileaccess, *move,
            *start, *httpapi, *server,
            &monitor {pkg: github.com/berth/berth/supervisor/internal/monitor},
            &access {pkg: github.com/berth/berth/supervisor/internal/access}]
        machine:
          files: ["**/supervisor/internal/machine/**", "!$test"]
          deny: [*monitor, *access, *view, *layout, *launch, *control, *lending, *notify, *tally, *history, *cleanup,
            *fileaccess, *move, *start, *httpapi, *server,
            &panes {pkg: github.com/berth/berth/supervisor/internal/panes}]
        base:
          files: ["**/supervisor/internal/{protocol,records,settings,credential,signin,rpc,upstream,shim,tools,plan,hosts,tmux,bridge,files,doctor}/**", "!$test"]
          deny: [*panes, *monitor, *access, *view, *layout, *launch, *control, *lending, *notify, *tally, *history,
            *cleanup, *fileaccess, *move, *start, *httpapi, *server,
            &machine {pkg: github.com/berth/berth/supervisor/internal/machine}]
  exclusions:
    rules:
      - path: supervisor/internal/(panes|records)/
        linters: [forbidigo]
      # An interface documents these methods, and an alias is documented where its type is declared.
      - path: supervisor/internal/(machine|layout)/
        text: exported method .* should have comment
      - linters: [revive]
        text: exported method \w+\.(Kind|Plan|Render|Name|IsAgent|Traits|ParseArgs|Needs|Spec|Submit|Do) should have
      - path: sidecar/aliases.go
        text: comment on exported type
    presets:
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
