package gemini

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
)

const (
	// writeLag is how long a file must have been left alone to count as written.
	writeLag = 300 * time.Millisecond

	extensions   = ".gemini/extensions"
	ourExtension = extensions + "/" + launchspec.ServerName
	// enablement says in which folders each extension is on.
	enablement = extensions + "/extension-enablement.json"
	// receipt is in each extension that Gemini has installed, and is written last.
	receipt = ".gemini-extension-install.json"
	// anchor is a link that every open overlay has, and so says whose it is.
	anchor = ".gemini/tmp"
)

var (
	// ownFolders are the overlay's own, the innermost last. All else in them is a
	// link, or something that Gemini has written.
	ownFolders = []string{".", ".gemini", extensions}
	// logins are the files that Gemini removes to log out.
	logins = []string{".gemini/oauth_creds.json", ".gemini/gemini-credentials.json", ".gemini/mcp-oauth-tokens.json", ".gemini/a2a-oauth-tokens.json"}
)

// An overlay is the home that Gemini is given: links to what is in the person's
// home, and berth's extension. Gemini saves a file by renaming a new one over the
// link, so each such file is carried back to the person's home, and linked again.
type overlay struct {
	dir, home string
	due       atomic.Bool

	mu     sync.Mutex
	closed bool
	// linked has the logins and the installed extensions that were there at the last look.
	linked []string
}

func openOverlay(dir, home string) (*overlay, error) {
	o := &overlay{dir: dir, home: home}
	// Gemini makes these as it starts, and what it writes there must not wait.
	err := errors.Join(os.MkdirAll(filepath.Join(home, anchor), 0o700), os.MkdirAll(filepath.Join(home, ".gemini", "history"), 0o700))
	if left := leftOverlay(dir); left != nil && err == nil {
		err = left.empty()
	}
	if err == nil {
		err = o.link()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot link Gemini's home %s into %s: %w", home, dir, err)
	}
	return o, nil
}

// leftOverlay returns the overlay at dir, or nil if that was emptied.
func leftOverlay(dir string) *overlay {
	target, err := os.Readlink(filepath.Join(dir, anchor))
	if err != nil {
		return nil
	}
	return &overlay{dir: dir, home: filepath.Dir(filepath.Dir(target))}
}

// Salvage implements [agent.Salvager]. It removes no link, since the pane may
// already be starting again.
func (Agent) Salvage(filesDir string) error {
	o := leftOverlay(launchspec.Gemini{}.Overlay(filesDir))
	if o == nil {
		return nil
	}
	if err := o.carryAll(0); err != nil {
		return fmt.Errorf("what Gemini saved is kept in %s, since it cannot be put in %s: %w", o.dir, o.home, err)
	}
	return nil
}

// syncSoon is called whenever Gemini shows a sign of life.
func (o *overlay) syncSoon() {
	if o != nil && !o.due.Swap(true) {
		time.AfterFunc(2*writeLag, o.sync)
	}
}

func (o *overlay) sync() {
	o.due.Store(false)
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.carryRemovals()
		_ = errors.Join(o.carryAll(writeLag), o.link()) // What fails is tried again.
	}
}

// close leaves the overlay as it is if anything cannot be carried back.
func (o *overlay) close() error {
	if o == nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.carryRemovals()
	return o.empty()
}

func (o *overlay) empty() error {
	if err := o.carryAll(0); err != nil {
		return err
	}
	remove := func(name string, _ fs.FileInfo) error {
		if name == anchor {
			return nil
		}
		return os.RemoveAll(filepath.Join(o.dir, name))
	}
	if err := o.each(remove); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(o.dir, anchor))
}

// each visits the entries of the overlay that are not its own.
func (o *overlay) each(visit func(name string, info fs.FileInfo) error) (err error) {
	for _, folder := range ownFolders {
		entries, _ := os.ReadDir(filepath.Join(o.dir, folder))
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			if info, gone := entry.Info(); gone == nil && name != ourExtension && !slices.Contains(ownFolders, name) {
				err = errors.Join(err, visit(name, info))
			}
		}
	}
	return err
}

// link adds the links that are missing, such as to a login made in another pane.
func (o *overlay) link() error {
	o.linked = nil
	for _, folder := range ownFolders {
		entries, _ := os.ReadDir(filepath.Join(o.home, folder))
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			if transient(name) || o.installing(name) {
				continue
			}
			if err := os.Symlink(filepath.Join(o.home, name), filepath.Join(o.dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			if slices.Contains(logins, name) || folder == extensions && exists(filepath.Join(o.home, name, receipt)) {
				o.linked = append(o.linked, name)
			}
		}
	}
	return nil
}

// installing reports whether Gemini holds its lock on an extension. To update one,
// it removes the link and makes a folder there.
func (o *overlay) installing(name string) bool {
	return filepath.Dir(name) == extensions && exists(filepath.Join(o.dir, name+".lock"))
}

// carryRemovals carries back a logout, or that an extension was uninstalled. No
// other removal counts, and none while the overlay itself is being removed.
func (o *overlay) carryRemovals() {
	for _, name := range o.linked {
		_, err := os.Lstat(filepath.Join(o.dir, name))
		if errors.Is(err, fs.ErrNotExist) && !o.installing(name) && o.whole() {
			_ = os.RemoveAll(filepath.Join(o.home, name))
		}
	}
}

// whole reports whether the overlay still has what Gemini never removes. One that
// is being cleared away gets the time to lose that too.
func (o *overlay) whole() bool {
	time.Sleep(writeLag)
	return exists(filepath.Join(o.dir, ourExtension)) && exists(filepath.Join(o.dir, anchor))
}

// carryAll carries back what Gemini has written. While it runs, what is younger
// than lag waits for the next look.
func (o *overlay) carryAll(lag time.Duration) error {
	err := o.each(func(name string, info fs.FileInfo) error {
		from, to := filepath.Join(o.dir, name), filepath.Join(o.home, name)
		switch {
		case transient(name), !info.IsDir() && !info.Mode().IsRegular():
			return nil
		case lag > 0 && (time.Since(info.ModTime()).Abs() < lag || o.installing(name)):
			o.syncSoon()
			return nil
		case info.IsDir():
			return carryFolder(from, to)
		default:
			return carryFile(from, to, info)
		}
	})
	return errors.Join(err, o.rehome())
}

// rehome mends the rules that Gemini has written for "everywhere in the home".
func (o *overlay) rehome() error {
	path := filepath.Join(o.home, enablement)
	rules, _ := os.ReadFile(path)
	if mended := bytes.ReplaceAll(rules, []byte(o.dir+"/"), []byte(strings.TrimSuffix(o.home, "/")+"/")); !bytes.Equal(mended, rules) {
		return writeFile(fspath.Real(path), mended, 0o600, time.Now())
	}
	return nil
}

// transient reports whether a name is that of a lock, or of a file being written.
func transient(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, ".tmp") || strings.Contains(name, ".tmp.")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
