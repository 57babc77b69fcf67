package deep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/scripted/model"
	"github.com/berth/berth/supervisor/scripted/offline"
)

// The names in the throw-away folder.
const (
	homeFolder    = "home"
	berthFolder   = "berth"
	projectFolder = "project"
	argsFile      = "args"
)

// profile is the one profile in the throw-away settings.
const profile = "check"

// cleanUpTimeout is how long the panes have to stop by themselves, before they are killed.
const cleanUpTimeout = 20 * time.Second

// A stage is a throw-away berth: a home, a state folder, a project, and a scripted model.
type stage struct {
	root, self string
	kind       launchspec.Kind
	// launcher is the script that starts the person's agent.
	launcher string
	environ  launchspec.Environ
	model    *model.Server
}

func newStage(o orders) (_ *stage, err error) {
	s := &stage{}
	s.kind, err = sidecar.Kinds().Named(o.Report.Kind)
	if err != nil {
		return nil, err
	}
	s.self, err = os.Executable()
	if err != nil {
		return nil, err
	}
	// Agents compare real paths, and macOS's temporary folder is behind a link.
	temp, err := filepath.EvalSymlinks(o.TempDir)
	if err == nil {
		s.root, err = os.MkdirTemp(temp, "berth-deep-")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	s.model, err = model.Start()
	if err != nil {
		return nil, errors.Join(err, os.Remove(s.root))
	}
	if err := s.fill(o); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *stage) path(names ...string) string { return filepath.Join(s.root, filepath.Join(names...)) }

func (s *stage) fill(o orders) error {
	for _, name := range []string{homeFolder, berthFolder, projectFolder, "bin", "launcher", "tmp"} {
		if err := os.Mkdir(s.path(name), 0o700); err != nil {
			return err
		}
	}
	setup, _ := offline.For(s.kind.Name())
	variables, err := setup.Write(s.path(homeFolder), s.model.URL(), s.path(projectFolder))
	if err != nil {
		return err
	}
	s.environ = slices.Concat(o.Installation.Environ, variables, launchspec.Environ{
		home.Env + "=" + s.path(berthFolder), "TERM=xterm-256color", "LANG=C.UTF-8", "SHELL=/bin/sh",
		"TMPDIR=" + s.path("tmp"), "TMUX_TMPDIR=" + s.path("tmp"), "XDG_RUNTIME_DIR=" + s.path("tmp"),
		"GIT_CONFIG_NOSYSTEM=1",
		// Without an address, a program would find the person's session bus, and the keyring on it.
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + s.path("no-bus"),
		// The scripted model refuses to be a proxy. That keeps an agent from calling out where it has a network.
		"HTTPS_PROXY=" + s.model.URL(), "NO_PROXY=127.0.0.1,localhost",
	})
	s.environ = s.environ.With("PATH", s.path("bin")+":"+s.environ.Get("PATH"))

	// The launcher notes a launch's arguments for the guard. A run that only asks for the version has no token.
	s.launcher = s.path("launcher", s.kind.Traits().Command)
	launcher := fmt.Sprintf("#!/bin/sh\n[ -z \"$%s\" ] || printf '%%s\\0' \"$@\" >%s\nexec %s \"$@\"\n",
		launchspec.EnvToken, launchspec.ShellJoin([]string{s.path(argsFile)}),
		launchspec.ShellJoin(o.Installation.Argv))
	settings, err := toml.Marshal(map[string]any{"profiles": map[string]any{profile: map[string]any{
		"kind": s.kind.Name(), "lane": o.Report.Lane, "command": s.launcher, "args": append([]string{}, setup.Args...),
	}}})
	return errors.Join(err,
		os.WriteFile(s.path(berthFolder, "config.toml"), settings, 0o600),
		os.WriteFile(s.launcher, []byte(launcher), 0o700),
		os.Symlink(s.self, s.path("bin", "berth")),
		// Some agents take keys from the nearest such file above the project.
		os.WriteFile(s.path(".env"), nil, 0o600),
		s.link(o.Installation.Links))
}

// link makes the links to the person's programs. It comes last, so that nothing is written through one.
func (s *stage) link(links map[string]string) error {
	var made []string
	for _, name := range slices.Sorted(maps.Keys(links)) {
		path := s.path(name)
		if slices.ContainsFunc(made, func(other string) bool { return within(other, path) }) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(links[name], path)); err != nil {
			return err
		}
		made = append(made, path)
	}
	return nil
}

// run runs a program in the project, and returns what it printed. Its error has the program's own message.
func (s *stage) run(ctx context.Context, program string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	cmd := home.Command(ctx, s.environ, s.path(projectFolder), program, args...)
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	switch lines := strings.Split(strings.TrimSpace(complaint.String()), "\nberth: "); {
	case err != nil && ctx.Err() != nil:
		return output, context.Cause(ctx)
	case err != nil && complaint.Len() > 0: // Warnings come first.
		return output, errors.New(strings.TrimPrefix(lines[len(lines)-1], "berth: "))
	}
	return output, err
}

// berth runs one of berth's commands, and decodes its JSON into result unless that is nil.
func (s *stage) berth(ctx context.Context, result any, command string, args ...string) error {
	output, err := s.run(ctx, s.self, append([]string{command, "--json"}, args...)...)
	if err == nil && result != nil {
		err = json.Unmarshal(output, result)
	}
	if err != nil {
		return fmt.Errorf("berth %s: %w", command, err)
	}
	return nil
}

// launchArgs returns the arguments that berth gave the agent at the last launch.
func (s *stage) launchArgs() []string {
	content, _ := os.ReadFile(s.path(argsFile))
	return strings.FieldsFunc(string(content), func(c rune) bool { return c == 0 })
}

// homeChanged returns the time of the last change in the throw-away home.
func (s *stage) homeChanged() (last time.Time) {
	_ = filepath.WalkDir(s.path(homeFolder), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
		return nil
	})
	return last
}

// remove ends every process of the stage, and deletes its folder.
func (s *stage) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
	defer cancel()
	// This client starts no supervisor. Whatever it fails to stop is ended below.
	client := api.NewClient(home.Place{Home: home.Home(s.path(berthFolder, "state"))})
	panes, _ := client.Panes(ctx)
	for _, pane := range panes {
		_, _ = client.Stop(ctx, pane.ID)
	}
	_, _ = client.Shutdown(ctx)
	sidecar.EndProcesses(func(p sidecar.LiveProcess) bool {
		return within(s.root, p.Argv[0]) || within(s.root, p.Environ.Get("HOME"))
	})
	s.model.Close()
	return os.RemoveAll(s.root)
}
