// Package doctor checks what a launch depends on, and says how to fix each problem.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// checkTimeout bounds each program that a check runs.
const checkTimeout = 15 * time.Second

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

type checker struct {
	place    home.Place
	environ  launchspec.Environ
	dir      string
	findings []Finding
}

func (c *checker) ok(check, detail string)        { c.note(check, "ok", detail, "") }
func (c *checker) warn(check, detail, fix string) { c.note(check, "warn", detail, fix) }
func (c *checker) fail(check, detail, fix string) { c.note(check, "fail", detail, fix) }

func (c *checker) note(check, level, detail, fix string) {
	c.findings = append(c.findings, Finding{check, level, detail, fix})
}

// Check runs every check, for a launch from dir with that environment. It
// starts no supervisor.
func Check(ctx context.Context, place home.Place, environ launchspec.Environ, dir, version string) []Finding {
	c := &checker{place: place, environ: environ, dir: dir}
	config := c.settings()
	c.state()
	c.supervisor(ctx, version)
	for _, name := range config.ProfileNames() {
		// A built-in profile for another lane runs the same program again.
		p := config.Profiles[name]
		repeats := p.BuiltIn && p.Lane != "" && p.Command == "" && name != p.Kind
		if (p.Host == "" || p.Host == settings.Local) && !repeats {
			c.profile(ctx, config, name)
		}
	}
	c.recipe(ctx, config)
	c.services(ctx, config)
	c.targets(ctx, config)
	c.checkpoints(ctx, config)
	c.tmux(ctx)
	c.hosts(ctx, config)
	return c.findings
}

func (c *checker) settings() settings.Settings {
	config, err := settings.Load(c.place.Settings)
	if err != nil {
		c.fail("settings", err.Error(),
			"correct that line; no launch goes ahead until then, and the checks below use the defaults")
		return settings.Defaults()
	}
	if _, err := os.Stat(c.place.Settings); err != nil {
		c.ok("settings", "the defaults; there is no "+c.place.Settings)
	} else {
		c.ok("settings", c.place.Settings)
	}
	for _, warning := range config.Warnings {
		c.warn("settings", warning, "correct or remove that; it has no effect")
	}
	return config
}

func (c *checker) state() {
	if err := c.place.Home.Create(); err != nil {
		c.fail("state", err.Error(), "make that folder yours, or set "+home.Env+" to one that is")
	} else {
		c.ok("state", string(c.place.Home))
	}
}

func (c *checker) supervisor(ctx context.Context, version string) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	client := api.NewClient(c.place)
	status, err := client.Status(ctx)
	unread, _ := client.Unread(ctx) // If this fails, so does the call above, which is reported below.
	for _, fault := range unread {
		c.warn("records", fault,
			"its conversation can still be resumed by id; meanwhile no checkpoints or old builds are cleared away")
	}
	defer c.logout(ctx, cmp.Or(status.PID, os.Getpid()))
	switch {
	case errors.Is(err, api.ErrNotRunning):
		c.ok("supervisor", "not running; the first command that needs it starts it")
	case api.CodeOf(err) == api.Denied:
		c.fail("supervisor", err.Error(), "run berth from a shell that is outside that pane")
	case errors.Is(err, context.DeadlineExceeded): // A restart would wait for it too.
		c.fail("supervisor", fmt.Sprintf("it did not answer within %v", checkTimeout),
			fmt.Sprintf(`end the process "berth %s supervisor %s" with kill -KILL; the panes go on`, home.Internal,
				c.place.Home))
	case err != nil:
		c.fail("supervisor", err.Error(), `run "berth supervisor restart"; the panes go on`)
	case status.Version != version:
		c.warn("supervisor", fmt.Sprintf("it is version %s, and this is %s", status.Version, version),
			`run "berth supervisor restart" with the newer of the two; the panes go on`)
	default:
		c.ok("supervisor", fmt.Sprintf("pid %d, %d running panes", status.PID, status.Panes))
		c.sidecars(ctx)
	}
}

func (c *checker) profile(ctx context.Context, config settings.Settings, name string) {
	check := "profile " + name
	draft, err := plan.New(config, plan.Request{Profile: name, Dir: c.dir, Environ: c.environ})
	if err != nil && config.OwnAgents[config.Profiles[name].Kind].Fault != "" {
		c.fail(check, err.Error(), "correct that file")
		return
	}
	if err != nil {
		c.fail(check, err.Error(), "correct the profile")
		return
	}
	path, err := sidecar.LookPath(draft.Command, draft.Environ, c.dir)
	if err == nil { // That may be a wrapper, which a launch passes over.
		path, err = sidecar.FindProgram(draft.Spec(), draft.Environ)
	}
	if err != nil {
		c.missing(check, name, draft, err)
		return
	}
	if fault, fix := draft.PlainProgramWarning(); fault != "" {
		c.warn(check, fault, fix)
		return
	}
	// Only an agent that berth was tested with is known to take --version.
	tested := sidecar.Known(draft.Kind).TestedVersions
	if tested.Newest == "" {
		c.ok(check, path)
		return
	}
	launch := sidecar.Render(draft.Spec(), c.place.Home, "", "", draft.Environ)
	version, err := askVersion(ctx, path, c.dir, launch.Env)
	switch {
	case err != nil && c.optional(draft):
		c.warn(check, fmt.Sprintf("%s --version: %v", path, err), "install the agent again, if you use this profile")
	case err != nil:
		c.fail(check, fmt.Sprintf("%s --version: %v", path, err), "install the agent again")
	case tested.Compare(version) != 0:
		c.warn(check, fmt.Sprintf("%s is version %q, and berth is tested with %s", path, version, tested),
			"if states or prompts misbehave, install a tested version")
	default:
		c.ok(check, path+", version "+version)
	}
	for _, refusal := range launch.Untrusted {
		fault := fmt.Sprintf("does not get %s, which the project's %s asks for", strings.Join(refusal.Withheld, ", "),
			refusal.File)
		c.warn(check, fault, "to allow that, run: "+plan.TrustCommand("", refusal))
	}
	if len(launch.Withheld) > 0 {
		c.ok(check, "does not get "+strings.Join(launch.Withheld, ", ")+"; env.keep would pass them")
	}
}

// optional reports whether a profile is one that the person never set up, and
// can do without. The default agent is needed only while there is no other.
func (c *checker) optional(draft plan.Draft) bool {
	own, kinds := draft.Profile, sidecar.Kinds()
	installed := func(kind launchspec.Kind) bool {
		_, err := sidecar.LookPath(kind.Traits().Command, c.environ, c.dir)
		return kind.IsAgent() && kind.Traits().Lanes[0] == launchspec.LaneTerminal && err == nil
	}
	return own.BuiltIn && own.Command == "" && len(own.Args) == 0 &&
		(draft.Kind != kinds[0] || slices.ContainsFunc(kinds[1:], installed))
}

func (c *checker) missing(check, name string, draft plan.Draft, err error) {
	install := draft.Kind.Traits().InstallAdvice()
	switch {
	case c.optional(draft):
		c.ok(check, draft.Command+" is not installed; to use this profile, "+install)
	case draft.Lane == launchspec.LaneACP: // A command alone could make the profile a plain one.
		c.fail(check, err.Error(), fmt.Sprintf(`%s, or put kind = %q and command = "PATH" in [profiles.%s]`, install,
			draft.Profile.Kind, name))
	default:
		c.fail(check, err.Error(), fmt.Sprintf(`%s, or run "berth config set profiles.%s.command PATH"`, install,
			name))
	}
}

func (c *checker) checkpoints(ctx context.Context, config settings.Settings) {
	switch path, err := sidecar.LookPath("git", c.environ, c.dir); {
	case !config.Checkpoints:
		c.ok("checkpoints", "off; undo takes back the conversation only")
	case err != nil:
		c.warn("checkpoints", err.Error(), `install git, without which "undo --files" has nothing to go back to`)
	default:
		warning, _ := sidecar.UndoWarning(ctx, c.place.Home, sidecar.Folder{Dir: c.dir, Environ: c.environ})
		if warning != "" {
			c.warn("checkpoints", warning,
				`until then, "berth undo PANE" without --files still takes back the conversation`)
			return
		}
		c.ok("checkpoints", "on, with "+path)
	}
}

// recipe starts the MCP server as an agent would, and lists its tools.
func (c *checker) recipe(ctx context.Context, config settings.Settings) {
	const fix = `correct mcp.command and mcp.args, or remove both; agents start without berth's tools until then`
	if !config.MCP.Enabled {
		c.warn("tools", "mcp.enabled is false", `run "berth config set mcp.enabled true" to give agents berth's tools`)
		return
	}
	draft := plan.Draft{Kind: sidecar.Kinds()[0]}
	draft.Dir = c.dir
	self, err := os.Executable()
	if err == nil {
		err = draft.AddTools(config.MCP, self, c.environ)
	}
	if err != nil {
		c.fail("tools", err.Error(), fix)
		return
	}
	if err := draft.MCP.Check(); err != nil {
		c.fail("tools", "the recipe is malformed: "+err.Error(), fix)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	recipe := launchspec.ShellJoin(append([]string{filepath.Base(draft.MCP.Command)}, draft.MCP.Args...))
	server := home.Command(ctx, config.Env.Scrub(sidecar.Kinds(), c.environ, nil).Env, c.dir, draft.MCP.Command,
		draft.MCP.Args...)
	client := mcp.NewClient(&mcp.Implementation{Name: "berth-doctor"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		c.fail("tools", fmt.Sprintf("%s is no MCP server: %v", recipe, err), fix)
		return
	}
	defer session.Close()
	if list, err := session.ListTools(ctx, nil); err != nil {
		c.fail("tools", fmt.Sprintf("%s lists no tools: %v", recipe, err), fix)
	} else {
		c.ok("tools", fmt.Sprintf("%s serves %d tools", recipe, len(list.Tools)))
	}
}

// sidecarTimeout is how long a sidecar has to give its status.
const sidecarTimeout = 3 * time.Second

// sidecars names the sidecars on this machine that do not answer. Their panes still show their last state.
func (c *checker) sidecars(ctx context.Context) {
	panes := c.localPanes(ctx)
	ctx, cancel := context.WithTimeout(ctx, sidecarTimeout)
	defer cancel()
	silent := make([]bool, len(panes))
	var calls sync.WaitGroup
	for i, pane := range panes {
		calls.Go(func() {
			_, err := sidecar.Client{Socket: c.place.Home.PaneSocket(pane.ID)}.Status(ctx)
			silent[i] = err != nil && ctx.Err() != nil
		})
	}
	calls.Wait()
	for i, pane := range panes {
		if silent[i] {
			c.warn("panes", fmt.Sprintf("the sidecar of %s did not answer within %v, so calls to that pane wait",
				pane.ID, sidecarTimeout),
				fmt.Sprintf(`run "kill -CONT %d"; failing that, "kill -KILL %[1]d" and "berth resume %s"`,
					pane.SidecarPID, pane.ID))
		}
	}
}

// localPanes returns the panes whose sidecars run on this machine.
func (c *checker) localPanes(ctx context.Context) []api.Pane {
	panes, _ := api.NewClient(c.place).Panes(ctx) // The supervisor has a check of its own.
	return slices.DeleteFunc(panes, func(pane api.Pane) bool { return pane.Host != "" || pane.SidecarPID == 0 })
}
