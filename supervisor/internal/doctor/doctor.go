// Package doctor checks what a launch depends on, and says how to mend it.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// patience bounds each program that a check runs.
const patience = 15 * time.Second

// A Finding is the result of one check.
type Finding struct {
	Check string `json:"check"`
	// Level is ok, warn or fail.
	Level  string `json:"level"`
	Detail string `json:"detail"`
	// Fix says what to do about anything that is not ok.
	Fix string `json:"fix,omitempty"`
}

// Failed reports whether the fault stops a launch, or takes away its tools.
func (f Finding) Failed() bool { return f.Level == "fail" }

type exam struct {
	place    home.Place
	environ  launchspec.Environ
	dir      string
	findings []Finding
}

func (e *exam) ok(check, detail string)        { e.note(check, "ok", detail, "") }
func (e *exam) warn(check, detail, fix string) { e.note(check, "warn", detail, fix) }
func (e *exam) fail(check, detail, fix string) { e.note(check, "fail", detail, fix) }

func (e *exam) note(check, level, detail, fix string) {
	e.findings = append(e.findings, Finding{check, level, detail, fix})
}

// Check runs every check, for a launch from dir with that environment. It
// starts no supervisor.
func Check(ctx context.Context, place home.Place, environ launchspec.Environ, dir, version string) []Finding {
	e := &exam{place: place, environ: environ, dir: dir}
	config := e.settings()
	e.state()
	e.supervisor(ctx, version)
	for _, name := range config.ProfileNames() {
		// A built-in profile for another lane runs the same program again.
		if p := config.Profiles[name]; (p.Host == "" || p.Host == settings.Local) && (!p.BuiltIn || p.Lane == "" || p.Command != "" || name == p.Kind) {
			e.profile(ctx, config, name)
		}
	}
	e.recipe(ctx, config)
	e.services(ctx, config)
	e.targets(config)
	e.checkpoints(ctx, config)
	e.hosts(ctx, config)
	return e.findings
}

func (e *exam) settings() settings.Settings {
	config, err := settings.Load(e.place.Settings)
	if err != nil {
		e.fail("settings", err.Error(), "mend that line; no launch goes ahead until then, and the checks below use the defaults")
		return settings.Defaults()
	}
	if _, err := os.Stat(e.place.Settings); err != nil {
		e.ok("settings", "the defaults; there is no "+e.place.Settings)
	} else {
		e.ok("settings", e.place.Settings)
	}
	for _, warning := range config.Warnings {
		e.warn("settings", warning, "correct or remove the key; it has no effect")
	}
	return config
}

func (e *exam) state() {
	if err := e.place.Home.Create(); err != nil {
		e.fail("state", err.Error(), "make that folder yours, or set "+home.Env+" to one that is")
	} else {
		e.ok("state", string(e.place.Home))
	}
}

func (e *exam) supervisor(ctx context.Context, version string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client := api.NewClient(e.place)
	status, err := client.Status(ctx)
	unread, _ := client.Unread(ctx) // An older supervisor cannot say.
	for _, fault := range unread {
		e.warn("records", fault, "its conversation can still be resumed by id; meanwhile no checkpoints or old builds are cleared away")
	}
	defer e.logout(ctx, cmp.Or(status.PID, os.Getpid()))
	switch {
	case errors.Is(err, api.ErrNotRunning):
		e.ok("supervisor", "not running; the first command that needs it starts it")
	case api.CodeOf(err) == api.Denied:
		e.fail("supervisor", err.Error(), "run berth from a shell that is outside that pane")
	case errors.Is(err, context.DeadlineExceeded): // A restart would wait for it too.
		e.fail("supervisor", fmt.Sprintf("it did not answer within %v", patience),
			fmt.Sprintf(`end the process "berth %s supervisor %s" with kill -KILL; the panes go on`, home.Internal, e.place.Home))
	case err != nil:
		e.fail("supervisor", err.Error(), `run "berth supervisor restart"; the panes go on`)
	case status.Version != version:
		e.warn("supervisor", fmt.Sprintf("it is version %s, and this is %s", status.Version, version), `run "berth supervisor restart" with the newer of the two; the panes go on`)
	default:
		e.ok("supervisor", fmt.Sprintf("pid %d, %d running panes", status.PID, status.Panes))
		e.sidecars(ctx)
	}
}

func (e *exam) profile(ctx context.Context, config settings.Settings, name string) {
	check := "profile " + name
	draft, err := plan.New(config, plan.Request{Profile: name, Dir: e.dir, Environ: e.environ})
	if err != nil {
		e.fail(check, err.Error(), "correct the profile")
		return
	}
	path, err := sidecar.LookPath(draft.Command, e.environ, e.dir)
	if err == nil { // That may be a wrapper, which a launch passes over.
		path, err = sidecar.FindProgram(draft.Spec(), e.environ)
	}
	if err != nil {
		e.missing(check, name, draft, err)
		return
	}
	if fault, fix := draft.Demotion(); fault != "" {
		e.warn(check, fault, fix)
		return
	}
	// Only an agent that berth was tested with is known to take --version.
	tested := sidecar.TestedVersions(draft.Kind)
	if tested.Newest == "" {
		e.ok(check, path)
		return
	}
	launch := sidecar.Render(draft.Spec(), e.place.Home, "", "", e.environ)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	output, err := e.command(ctx, launch.Env, path, "--version").Output()
	version := sidecar.VersionIn(string(output))
	switch {
	case err != nil && e.unasked(draft):
		e.warn(check, fmt.Sprintf("%s --version: %v", path, err), "install the agent again, if you use this profile")
	case err != nil:
		e.fail(check, fmt.Sprintf("%s --version: %v", path, err), "install the agent again")
	case tested.Compare(version) != 0:
		e.warn(check, fmt.Sprintf("%s is version %q, and berth is tested with %s", path, version, tested), "if states or prompts misbehave, install a tested version")
	default:
		e.ok(check, path+", version "+version)
	}
	for _, refusal := range launch.Untrusted {
		fault := fmt.Sprintf("does not get %s, which the project's %s asks for", strings.Join(refusal.Withheld, ", "), refusal.File)
		e.warn(check, fault, "to allow that, run: "+plan.TrustCommand("", refusal))
	}
	if len(launch.Withheld) > 0 {
		e.ok(check, "does not get "+strings.Join(launch.Withheld, ", ")+"; env.keep would pass them")
	}
}

// unasked reports whether a profile is one that the person never set up, and
// can do without. The default agent is needed only while there is no other.
func (e *exam) unasked(draft plan.Draft) bool {
	own, kinds := draft.Profile, launchspec.Kinds()
	installed := func(kind launchspec.Kind) bool {
		_, err := sidecar.LookPath(kind.Traits().Command, e.environ, e.dir)
		return kind.IsAgent() && kind.Traits().Lanes[0] == launchspec.LaneTerminal && err == nil
	}
	return own.BuiltIn && own.Command == "" && len(own.Args) == 0 && (draft.Kind != kinds[0] || slices.ContainsFunc(kinds[1:], installed))
}

func (e *exam) missing(check, name string, draft plan.Draft, err error) {
	install := "install it"
	if how := draft.Kind.Traits().Install; how != "" {
		install += fmt.Sprintf(" with %q", how)
	}
	switch {
	case e.unasked(draft):
		e.ok(check, draft.Command+" is not installed; to use this profile, "+install)
	case draft.Lane == launchspec.LaneACP: // A command alone could make the profile a plain one.
		e.fail(check, err.Error(), fmt.Sprintf(`%s, or put kind = %q and command = "PATH" in [profiles.%s]`, install, draft.Profile.Kind, name))
	default:
		e.fail(check, err.Error(), fmt.Sprintf(`%s, or run "berth config set profiles.%s.command PATH"`, install, name))
	}
}

func (e *exam) checkpoints(ctx context.Context, config settings.Settings) {
	switch path, err := sidecar.LookPath("git", e.environ, e.dir); {
	case !config.Checkpoints:
		e.ok("checkpoints", "off; undo takes back the conversation only")
	case err != nil:
		e.warn("checkpoints", err.Error(), `install git, without which "undo --files" has nothing to go back to`)
	default:
		if warning := sidecar.UndoWarning(ctx, e.place.Home, e.dir, e.environ); warning != "" {
			e.warn("checkpoints", warning, `until then, "berth undo PANE" without --files still takes back the conversation`)
			return
		}
		e.ok("checkpoints", "on, with "+path)
	}
}

// recipe starts the MCP server as an agent would, and lists its tools.
func (e *exam) recipe(ctx context.Context, config settings.Settings) {
	const fix = `correct mcp.command and mcp.args, or remove both; agents start without berth's tools until then`
	if !config.MCP.Enabled {
		e.warn("tools", "mcp.enabled is false", `run "berth config set mcp.enabled true" to give agents berth's tools`)
		return
	}
	draft := plan.Draft{Kind: launchspec.Kinds()[0]}
	draft.Dir = e.dir
	self, err := os.Executable()
	if err == nil {
		err = draft.AddTools(config.MCP, self, e.environ)
	}
	if err != nil {
		e.fail("tools", err.Error(), fix)
		return
	}
	if err := draft.MCP.Check(); err != nil {
		e.fail("tools", "the recipe is malformed: "+err.Error(), fix)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	recipe := launchspec.ShellJoin(append([]string{filepath.Base(draft.MCP.Command)}, draft.MCP.Args...))
	server := e.command(ctx, config.Env.Scrub(e.environ, nil).Env, draft.MCP.Command, draft.MCP.Args...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "berth-doctor"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		e.fail("tools", fmt.Sprintf("%s is no MCP server: %v", recipe, err), fix)
		return
	}
	defer session.Close()
	if list, err := session.ListTools(ctx, nil); err != nil {
		e.fail("tools", fmt.Sprintf("%s lists no tools: %v", recipe, err), fix)
	} else {
		e.ok("tools", fmt.Sprintf("%s serves %d tools", recipe, len(list.Tools)))
	}
}

// command runs without a terminal, and does not outlast its context.
func (e *exam) command(ctx context.Context, environ launchspec.Environ, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = e.dir, append([]string{}, environ...), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
