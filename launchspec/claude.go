package launchspec

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A ClaudeLaunchSpec starts Claude Code.
type ClaudeLaunchSpec Plan

func (ClaudeLaunchSpec) Kind() Kind   { return Claude{} }
func (s ClaudeLaunchSpec) Plan() Plan { return Plan(s) }

// Render implements [Spec].
//
// berth's flags stand between the profile's arguments and the person's, each as
// one word: a flag that takes a list would otherwise swallow the prompt.
func (s ClaudeLaunchSpec) Render(rt Runtime) Launch {
	launch := Launch{Dir: s.Dir, Scrubbed: Environment(s, rt)}
	profile := launch.moveJSONToFiles(parseClaudeArgs(s.ProfileArgs), filepath.Join(rt.FilesDir, "profile"))
	person := launch.moveJSONToFiles(parseClaudeArgs(s.Args), filepath.Join(rt.FilesDir, "given"))
	launch.RelaunchArgs = person.claudeRelaunch().words()

	var ours []string
	if s.Pane != nil {
		events := claudeHookEvents
		if s.Lane != LaneChat {
			events = slices.Concat(events, claudeQuestionEvents)
		}
		ours = append(ours, "--plugin-dir="+launch.addClaudeHooks(rt, events, len(s.Services) > 0))
		// Claude's agent view moves a conversation into a daemon that all the person's Claudes
		// share. That daemon would keep the token and the ids of the first pane.
		launch.Env = launch.Env.With("CLAUDE_CODE_DISABLE_AGENT_VIEW", "1")
	}
	if s.MCP != nil || len(s.Services) > 0 {
		ours = append(ours, "--mcp-config="+launch.addClaudeServers(rt, s.Plan()))
		if s.Lane != LaneChat {
			launch.keepClaudeWaiting()
		}
	}
	if s.MCP != nil && len(s.Approved) > 0 {
		prefix := "mcp__" + ServerName + "__"
		ours = append(ours, "--allowedTools="+prefix+strings.Join(s.Approved, ","+prefix))
	}
	if s.Conversation.Saved {
		profile = profile.claudeRelaunch()
	}
	if !slices.Concat(profile, person).claudeInvocation().Chooses {
		ours = append(ours, claudeConversationFlags(s.Conversation)...)
	}
	if mode := s.Conversation.PermissionMode; mode != "" {
		profile, person = profile.withoutMode(), person.withoutMode()
		ours = append(ours, "--permission-mode="+mode)
	}
	if s.Lane == LaneChat {
		launch.Prompt = slices.Concat(profile, person).claudeInvocation().Prompt
		profile, person = profile.without(""), person.without("")
		profile, person = launch.takeManagedSettings(profile), launch.takeManagedSettings(person)
		if launch.ManagedSettings != "" {
			ours = append(ours, "--await-initialize", "--managed-settings-in-initialize")
		}
		if rt.SkipProject {
			ours = append(ours, "--setting-sources=user")
		}
		ours = append(ours, "--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
			"--include-partial-messages", "--permission-prompt-tool=stdio")
	}
	// What follows the profile's "--" goes last, or it would take berth's flags for text.
	if i := profile.index(endOfFlags); i >= 0 {
		tail := profile[i:]
		if person.has(endOfFlags) {
			tail = tail[1:]
		}
		profile, person = profile[:i], slices.Concat(person, tail)
	}
	launch.Argv = slices.Concat([]string{s.Command}, profile.words(), ours, person.words())
	return launch
}

func claudeConversationFlags(c Conversation) []string {
	switch {
	case c.ID == "":
		return nil
	case c.Saved:
		return []string{"--resume=" + c.ID}
	case c.ForkOf != "":
		return []string{"--resume=" + c.ForkOf, "--fork-session", "--session-id=" + c.ID}
	default:
		return []string{"--session-id=" + c.ID}
	}
}

// moveJSONToFiles moves inline JSON into files, where other users cannot read it as
// they can a command line.
func (l *Launch) moveJSONToFiles(args argList, pathPrefix string) argList {
	moved := 0
	return args.mapConfigs(func(flag, value string) (string, bool) {
		if !isInlineJSON(value) {
			return value, true
		}
		moved++
		path := fmt.Sprintf("%s-%s-%d.json", pathPrefix, strings.TrimLeft(flag, "-"), moved)
		l.Files = append(l.Files, File{Path: path, Content: value, Private: true})
		return path, true
	})
}

// takeManagedSettings moves that flag's file from the arguments to the launch.
func (l *Launch) takeManagedSettings(args argList) argList {
	return args.mapConfigs(func(flag, path string) (string, bool) {
		if flag == claudeManagedSettings {
			l.ManagedSettings = path
		}
		return path, flag != claudeManagedSettings
	})
}

// InlineClaudeJSON returns a command line with the content of the files for --agents and
// --managed-settings in the place of their paths. Claude's own interface takes those no other way.
func InlineClaudeJSON(argv []string, read func(path string) (string, bool)) []string {
	args := parseClaudeArgs(argv[1:]).mapConfigs(func(flag, value string) (string, bool) {
		if flag == "--agents" || flag == claudeManagedSettings {
			if content, ok := read(value); ok {
				return content, true
			}
		}
		return value, true
	})
	return append(argv[:1:1], args.words()...)
}

// WithoutConfigs returns the spec less those values of --settings, --mcp-config
// and the other flags that name a file, for which drop reports true.
func (s ClaudeLaunchSpec) WithoutConfigs(drop func(flag, value string) bool) ClaudeLaunchSpec {
	keep := func(flag, value string) (string, bool) { return value, !drop(flag, value) }
	s.ProfileArgs = parseClaudeArgs(s.ProfileArgs).mapConfigs(keep).words()
	s.Args = parseClaudeArgs(s.Args).mapConfigs(keep).words()
	return s
}

// Configs returns the values of --settings, --mcp-config and the other flags
// that name a file: the paths, and the JSON given inline.
func (s ClaudeLaunchSpec) Configs() (files, inline []string) {
	for _, a := range slices.Concat(parseClaudeArgs(s.ProfileArgs), parseClaudeArgs(s.Args)) {
		for _, value := range a.configs() {
			if isInlineJSON(value) {
				inline = append(inline, value)
			} else {
				files = append(files, value)
			}
		}
	}
	return files, inline
}

// Claude is the kind of Claude Code.
type Claude struct{}

func (Claude) Name() string  { return "claude" }
func (Claude) IsAgent() bool { return true }

func (Claude) Traits() Traits {
	return Traits{
		Command:  "claude",
		Install:  "npm install -g @anthropic-ai/claude-code",
		Lanes:    []Lane{LaneTerminal, LaneChat},
		PlanMode: Mode{PermissionMode: planMode},
		Twin:     ACP{claudeConnector},
		Markers: []string{
			"CLAUDECODE", "AI_AGENT", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE",
			"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_MESSAGING_*",
			"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS",
			"CLAUDE_CODE_PERSONS_COREDUMP_FILTER", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
		},
		Overrides: []string{
			"GIT_EDITOR", "CLAUDE_CODE_SKIP_PROMPT_HISTORY", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE",
		},
		StatePaths: func(e Environ) []string {
			inHome := pathsIn(e.Get("HOME"), ".claude", ".claude.json", ".claude.json.backup")
			return append(inHome, pathsIn(e.Get("CLAUDE_CONFIG_DIR"), ".")...)
		},
		ConfigArgs:        func(p Program) (files, inline []string) { return ClaudeLaunchSpec{Program: p}.Configs() },
		WithoutFolderArgs: func(args []string) []string { return parseClaudeArgs(args).without("--worktree").words() },
		MapPathArgs:       mapClaudePaths,
	}
}

var claudeConnector = &Connector{
	Name:    "claude-acp",
	Command: "claude-agent-acp",
	Install: "npm install -g @agentclientprotocol/claude-agent-acp",
	Twin:    Claude{},
	Extend:  (*Launch).addClaudeOptions,
}

func (Claude) ParseArgs(args []string) Invocation { return parseClaudeArgs(args).claudeInvocation() }
func (Claude) Spec(p Plan) Spec                   { return ClaudeLaunchSpec(p) }

// claudeOwn has Claude's own variables. It includes the opt-outs, so that the
// strict mode does not turn telemetry or updates back on.
var claudeOwn = []string{
	"ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_*",
	"DISABLE_AUTOUPDATER", "DISABLE_UPDATES", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DO_NOT_TRACK",
}

// claudeClouds pairs the switch for a cloud provider with what it then needs.
var claudeClouds = map[string][]string{
	"CLAUDE_CODE_USE_BEDROCK":       {"AWS_*"},
	"CLAUDE_CODE_USE_MANTLE":        {"AWS_*"},
	"CLAUDE_CODE_USE_ANTHROPIC_AWS": {"AWS_*"},
	"CLAUDE_CODE_USE_FOUNDRY":       {"AZURE_*"},
	"CLAUDE_CODE_USE_VERTEX": {
		"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_*", "CLOUDSDK_*", "CLOUD_ML_REGION",
		"VERTEX_REGION_*",
	},
}

// Needs implements [Kind]. A cloud's credentials count only while Claude is
// set to use that cloud.
func (Claude) Needs(environ Environ) []string {
	needs := slices.Concat(claudeOwn, networkVariables)
	for _, toggle := range slices.Sorted(maps.Keys(claudeClouds)) {
		switch strings.ToLower(environ.Get(toggle)) {
		case "1", "true", "yes", "on":
			needs = append(needs, claudeClouds[toggle]...)
		}
	}
	return needs
}
