// Package home is what all of berth's processes share: the folders, the
// sockets in them, the log, and the way a background process is started.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// Env names the variable that moves all of berth's files into one folder.
const Env = "BERTH_HOME"

// A Home is berth's state folder. One supervisor serves it.
type Home string

// A Place says where a command finds berth's files, and which pane it runs in.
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
	if place.Token == "" { // A command that runs on a pane's behalf has its id, but is not inside it.
		place.Pane = ""
	}
	socket, inPane := strings.CutPrefix(environ.Get(launchspec.EnvURL), "unix://")
	paneHome := Home(filepath.Dir(socket))

	if dir := environ.Get(Env); dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return Place{}, fmt.Errorf("%s: %w", Env, err)
		}
		place.Home, place.Settings = Home(filepath.Join(dir, "state")), filepath.Join(dir, "config.toml")
		if inPane && paneHome != place.Home && !fspath.Same(string(paneHome), string(place.Home)) {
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

// Path joins names to the state folder.
func (h Home) Path(names ...string) string { return filepath.Join(string(h), filepath.Join(names...)) }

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
	// Root could use the folder, as under sudo, but would leave files that its owner cannot open.
	if info, err := os.Stat(string(h)); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("the state folder %s belongs to another user; "+
			"run berth as that user, or set %s to a folder of your own", h, Env)
	}
	return os.Chmod(string(h), 0o700)
}

// WriteFile replaces a file in one step, and makes its folder if need be.
func WriteFile(path string, content []byte, mode os.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, mode, renameio.WithTempDir(dir))
}

// RemoveOlder removes the entries of a folder that have not changed for that long. The folder need not exist.
func RemoveOlder(dir string, age time.Duration) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, _ := entry.Info(); info != nil && time.Since(info.ModTime()) > age {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// Names returns the names in a folder, in order. A folder that cannot be read has none.
func Names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
