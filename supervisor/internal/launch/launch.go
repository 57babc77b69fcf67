// Package launch is the launch path: every program in every pane is started by [Launcher.Launch].
package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/view"
)

// A Launcher starts programs in panes.
type Launcher struct {
	Panes   *panes.Table
	Monitor *monitor.Monitor
	Layouts layout.Set
	Log     hclog.Logger
}

// A Path is the command that led to a launch, as the log names it.
type Path string

// The paths. Back restarts an agent after a move has failed.
const (
	Create  Path = "create"
	Resume  Path = "resume"
	Attach  Path = "attach"
	Restore Path = "restore"
	Handoff Path = "handoff"
	Undo    Path = "undo"
	Redo    Path = "redo"
	Fork    Path = "fork"
	Back    Path = "back"
)

// A Request is one launch. The paths differ only in what they put here.
type Request struct {
	Path Path
	Site Site
	// Record is the pane as it is to be. The caller must hold the pane's operation lock.
	Record records.Record
	// Conversation is the one to go on with. Without an id, a new one starts.
	Conversation launchspec.Conversation
	// LastTurn is how that conversation's latest turn ended, if that is known.
	LastTurn sidecar.LastTurn
	// Relaunch is set if the record's arguments are those that an earlier launch has kept.
	// ArgsOf names the pane of that launch, if it is another.
	Relaunch bool
	ArgsOf   string
	// AwaitReady makes the launch wait until the agent is ready, and fail if it exits first.
	AwaitReady bool
	// Notice is a line for the pane's screen.
	Notice string
	// Task is a prompt that the agent gets once it is first idle.
	Task string
	// NeedsBrief makes the launch fail if the turns of the earlier agents cannot be read.
	NeedsBrief bool
}

// Launch starts a program. If that fails, the pane's record is as it was, unless the error is [ErrUnsure].
func (l *Launcher) Launch(r Request) (api.Launched, error) {
	// A client that hangs up, or a shutdown, must not leave a launch half done.
	ctx, site := context.Background(), r.Site

	// 1. Read the settings.
	config, draft, err := r.Draft()
	if err == nil && r.ArgsOf != "" {
		draft.Args, err = machine.CopyArgs.Call(ctx, site,
			sidecar.ArgsCopy{From: r.ArgsOf, To: r.Record.Pane, Args: draft.Args})
	}
	if err != nil {
		return api.Launched{}, err
	}

	// 2. Resolve the recipe.
	log, warnings := l.Log.With("path", r.Path, "pane", r.Record.Pane), config.Warnings
	if site.Host() != "" {
		log = log.With("host", site.Host())
	}
	mcp, source := site.Recipe(config.MCP)
	if err := draft.AddTools(mcp, site.Binary, site.Environ); err != nil {
		log.Warn("launch.mcp_unavailable", "reason", err)
		warnings = append(warnings, fmt.Sprintf("starting without berth's tools: %v", err))
	}
	warnings = append(warnings, draft.AddServices(site.Binary)...)
	warnings = append(warnings, r.warnings(ctx, config, draft)...)
	notes, err := l.notesFor(ctx, r, draft)
	if err != nil && r.NeedsBrief {
		return api.Launched{}, err
	} else if err != nil {
		warnings = append(warnings, err.Error())
	}

	// 3. Mint a token. Its hash takes the place of the pane's last.
	token, hash := access.NewToken()
	r.Record.Launch = records.Launch{
		Kind: draft.Kind.Name(), Lane: draft.Lane, Settings: site.From.Settings, Grant: draft.Profile.Grant,
		EnvMode: draft.Env.Mode, TokenHash: hash, Mark: rand.Text(), Binary: site.Binary,
		Services: draft.AllowedServices, Set: draft.Env.Set,
		Provided: draft.Provided(site.Environ), Tools: draft.MCP != nil && draft.MCP.Check() == nil,
	}

	// 4. Build the spec.
	draft.Pane = &launchspec.PaneContext{TabID: r.Record.Tab, PaneID: r.Record.Pane}
	draft.Conversation = r.Conversation
	if draft.Kind.IsAgent() && draft.Conversation.ID == "" {
		draft.Conversation.ID = uuid.NewString()
	}
	// The arguments as given may hold secrets and the first prompt, so the record gets others.
	// Kept arguments that this lane has no use for stay, for a handoff back.
	if !r.Relaunch || len(draft.Unused) == 0 {
		r.Record.Args = sidecar.KeptArgs(draft.Spec(), site.Home, r.Record.Pane)
	}

	// 5. Hand it to the sidecar.
	undoWarnings := r.checkUndo(ctx, draft.Environ, config.Checkpoints && draft.Kind.IsAgent())
	start := r.start(draft, token, config)
	start.Notes = notes
	record, started, err := l.handOver(ctx, site, r.Record, start)
	if err != nil {
		return api.Launched{}, err
	}
	if started.Notes < len(notes) {
		warnings = append(warnings, fmt.Sprintf(`the sidecar of %s is of an older build, so the agent is told of `+
			`the earlier work only after "berth stop %[1]s" and "berth resume %[1]s"`, record.Pane))
	}
	recipe := []any{"recipe", "none"}
	if record.Launch.Tools {
		recipe = []any{"recipe", source, "command", draft.MCP.Command}
	}
	log.Info("launch.mcp_injection", append(recipe, "tab", record.Tab, "profile", record.Profile)...)

	launched := api.Launched{Pane: view.Pane(l.Panes, site.From.Caller, record), DetachKey: config.Panes.DetachKey}
	launched.Plain = !draft.Kind.IsAgent()
	launched.Warnings = slices.Concat(
		warnings, undoWarnings(), plan.TrustWarnings(record.Host, started.Untrusted), started.Warnings)
	if !site.From.Caller.IsAgent() {
		launched.Withheld = l.Panes.NewlyWithheld(record.Profile, started.Withheld)
		// No profile has that name.
		proxies := l.Panes.NewlyWithheld(record.Profile+"\tproxies", started.ProxyPasswords)
		launched.Warnings = append(launched.Warnings, plan.ProxyWarnings(proxies)...)
	}
	return launched, nil
}

// start returns what the sidecar is sent.
func (r Request) start(draft plan.Draft, token launchspec.Token, config settings.Settings) sidecar.Start {
	from := r.Site.From
	// With no terminal to show that the history did not load, a resume waits so that it can say so.
	awaitReady := r.AwaitReady || r.Path == Resume && r.Conversation.Saved && !from.Attach
	start := sidecar.Start{
		Spec: launchspec.NewEnvelope(draft.Spec()), Umask: r.Site.Umask, Size: from.Size,
		Environ: draft.Environ, Replaced: r.Site.Environ.Only(draft.Env.Set...),
		Token: token, Mark: r.Record.Launch.Mark, Relaunch: r.Relaunch, Notice: r.Notice, LastTurn: r.LastTurn,
		Move:  slices.Contains([]Path{Undo, Redo, Fork, Handoff}, r.Path),
		SetUp: r.maySetUp(), Task: r.Task, Rewind: r.Path == Undo || r.Path == Redo,
		Checkpoints: config.Checkpoints, StopIdleAfter: config.Panes.StopIdleAfter,
		// An agent whose output is held back for a terminal would never become ready.
		AwaitReady: awaitReady, ClientComing: from.Attach && !awaitReady,
	}
	if r.Path == Handoff {
		start.From = r.ArgsOf
	}
	for _, part := range r.Record.Lineage.Earlier {
		start.Earlier = append(start.Earlier,
			sidecar.Part{Profile: part.Profile, Kind: part.Kind, Conversation: part.Conversation, Until: part.Until})
	}
	return start
}

// maySetUp reports whether the launch is to set up the pane's own worktree, if that still needs it.
// A move that keeps its folder is not held up for that.
func (r Request) maySetUp() bool {
	keepsFolder := slices.Contains([]Path{Undo, Redo, Handoff, Back}, r.Path)
	return r.Record.InOwnWorktree() && !keepsFolder
}

// Existing returns a running pane as the result of a launch. Settings that do not
// load must not keep the person from it.
func (l *Launcher) Existing(ctx context.Context, c access.Caller, settingsPath, pane string) (api.Launched, error) {
	if _, err := l.Monitor.Running(ctx, pane); err != nil {
		return api.Launched{}, err
	}
	record, _ := l.Panes.Get(pane)
	launched := api.Launched{Pane: view.Pane(l.Panes, c, record), Existing: true}
	config, err := settings.Load(cmp.Or(settingsPath, record.Launch.Settings))
	if err != nil {
		config, launched.Warnings = settings.Defaults(), []string{err.Error()}
	}
	launched.DetachKey = config.Panes.DetachKey
	return launched, nil
}
