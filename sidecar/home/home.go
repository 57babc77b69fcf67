// Package home is what all of berth's processes share: the folders, the
// sockets in them, the log, and the way a background process is started.
package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/launchspec"
)

// Env names the variable that moves all of berth's files into one folder.
const Env = "BERTH_HOME"

// A Home is berth's state folder. One supervisor serves it.
type Home string

// A Place is where a command finds berth, and who it is there.
type Place struct {
	Home Home
	// Settings is the path of the settings file, which need not exist.
	Settings string
	// Pane and Token are set for a command that runs inside a pane.
	Pane  string
	Token launchspec.Token
}

// Find reads the place from an environment. Inside a pane it is that pane's
// berth, unless BERTH_HOME names another.
func Find(environ launchspec.Environ) (Place, error) {
	place := Place{Pane: environ.Get(launchspec.EnvPane), Token: launchspec.Token(environ.Get(launchspec.EnvToken))}
	socket, inPane := strings.CutPrefix(environ.Get(launchspec.EnvURL), "unix://")
	paneHome := Home(filepath.Dir(socket))

	if dir := environ.Get(Env); dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return Place{}, fmt.Errorf("%s: %w", Env, err)
		}
		place.Home, place.Settings = Home(filepath.Join(dir, "state")), filepath.Join(dir, "config.toml")
		if inPane && !paneHome.is(place.Home) {
			place.Pane, place.Token = "", ""
		}
		return place, nil
	}
	xdg := func(name, fallback string) string {
		if dir := environ.Get(name); filepath.IsAbs(dir) {
			return filepath.Join(dir, "berth")
		}
		return filepath.Join(environ.Get("HOME"), fallback, "berth")
	}
	place.Home = Home(xdg("XDG_STATE_HOME", ".local/state"))
	place.Settings = filepath.Join(xdg("XDG_CONFIG_HOME", ".config"), "config.toml")
	if inPane {
		place.Home = paneHome
	}
	if !filepath.IsAbs(string(place.Home)) {
		return Place{}, fmt.Errorf("cannot tell where to keep berth's files: set HOME or %s", Env)
	}
	return place, nil
}

// is reports whether two paths name one folder, as they may through a link.
func (h Home) is(other Home) bool {
	if h == other {
		return true
	}
	a, errA := os.Stat(string(h))
	b, errB := os.Stat(string(other))
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// Path joins names to the state folder.
func (h Home) Path(names ...string) string {
	return filepath.Join(string(h), filepath.Join(names...))
}

// Socket is the path of the supervisor's socket.
func (h Home) Socket() string { return h.Path("supervisor.sock") }

// URL is the supervisor's address, as panes get it in BERTH_URL.
func (h Home) URL() string { return "unix://" + h.Socket() }

// PaneDir is the folder of everything that belongs to one pane.
func (h Home) PaneDir(pane string) string { return h.Path("panes", pane) }

// PaneSocket is the path of the socket of a pane's sidecar.
func (h Home) PaneSocket(pane string) string { return h.Path("panes", pane, "sock") }

// Create makes the state folder, for its owner alone.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return fmt.Errorf("cannot make the state folder: %w", err)
	}
	// Root could go on, as under sudo, and would leave files that lock the owner out.
	if info, err := os.Stat(string(h)); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("the state folder %s belongs to another user; run berth as that user, or set %s to a folder of your own", h, Env)
	}
	return os.Chmod(string(h), 0o700)
}

// Lock waits for the named lock, and holds it until the file is closed or the
// process ends.
func (h Home) Lock(name string) (*os.File, error) {
	file, err := os.OpenFile(h.Path(name+".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); {
		case err == nil:
			return file, nil
		case !errors.Is(err, syscall.EINTR):
			file.Close()
			return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
		}
	}
}
