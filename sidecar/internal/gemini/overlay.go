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

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/fspath"
)

const (
	// writeLag is how long a file must have been left alone to count as written.
	writeLag = 300 * time.Millisecond

	extensions   = ".gemini/extensions"
	ourExtension = extensions + "/" + launchspec.ServerName
	// enablement says in which folders each extension is on.
	enablement = extensions + "/extension-enablement.json"
	// installRecord is in each extension that Gemini has installed, and is written last.
	installRecord = ".gemini-extension-install.json"
	// anchor is a link that every open overlay has. Its target tells which home the overlay belongs to.
	anchor = ".gemini/tmp"
)

var (
	// ownFolders are the overlay's own, the innermost last. All else in them is a
	// link, or something that Gemini has written.
	ownFolders = []string{".", ".gemini", extensions}
	// logins are the files that Gemini removes to log out.
	logins = []string{
		".gemini/oauth_creds.json", ".gemini/gemini-credentials.json", ".gemini/mcp-oauth-tokens.json",
		".gemini/a2a-oauth-tokens.json",
	}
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
	err := errors.Join(os.MkdirAll(filepath.Join(home, anchor), 0o700),
		os.MkdirAll(filepath.Join(home, ".gemini", "history"), 0o700))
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

// recoverFiles is [agent.Agent.RecoverFiles]. It removes no link, since the pane may
// already be starting again.
func recoverFiles(filesDir string) error {
	o := leftOverlay(launchspec.Gemini{}.Overlay(filesDir))
	if o == nil {
		return nil
	}
	if err := o.saveAll(0); err != nil {
		return fmt.Errorf("what Gemini saved is kept in %s, since it cannot be put in %s: %w", o.dir, o.home, err)
	}
	return nil
}

// syncSoon schedules a sync. It is called whenever Gemini draws, since that is when it may have saved a file.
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
		o.saveRemovals()
		_ = errors.Join(o.saveAll(writeLag), o.link()) // What fails is tried again.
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
	o.saveRemovals()
	return o.empty()
}

func (o *overlay) empty() error {
	if err := o.saveAll(0); err != nil {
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
			err := os.Symlink(filepath.Join(o.home, name), filepath.Join(o.dir, name))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
			if slices.Contains(logins, name) ||
				folder == extensions && configfile.Exists(filepath.Join(o.home, name, installRecord)) {
				o.linked = append(o.linked, name)
			}
		}
	}
	return nil
}

// installing reports whether Gemini holds its lock on an extension. To update one,
// it removes the link and makes a folder there.
func (o *overlay) installing(name string) bool {
	return filepath.Dir(name) == extensions && configfile.Exists(filepath.Join(o.dir, name+".lock"))
}

// saveRemovals carries back a logout, or that an extension was uninstalled. No
// other removal counts, and none while the overlay itself is being removed.
func (o *overlay) saveRemovals() {
	for _, name := range o.linked {
		_, err := os.Lstat(filepath.Join(o.dir, name))
		if errors.Is(err, fs.ErrNotExist) && !o.installing(name) && o.whole() {
			_ = os.RemoveAll(filepath.Join(o.home, name))
		}
	}
}

// whole reports whether the overlay still has the files that Gemini never removes. It first sleeps, so that an
// overlay which is being deleted has lost those too. No event tells of such a deletion.
func (o *overlay) whole() bool {
	time.Sleep(writeLag)
	return configfile.Exists(filepath.Join(o.dir, ourExtension)) && configfile.Exists(filepath.Join(o.dir, anchor))
}

// saveAll carries back what Gemini has written. While it runs, what is younger
// than lag waits for the next look.
func (o *overlay) saveAll(lag time.Duration) error {
	err := o.each(func(name string, info fs.FileInfo) error {
		from, to := filepath.Join(o.dir, name), filepath.Join(o.home, name)
		switch {
		case transient(name), !info.IsDir() && !info.Mode().IsRegular():
			return nil
		case lag > 0 && (time.Since(info.ModTime()).Abs() < lag || o.installing(name)):
			o.syncSoon()
			return nil
		case info.IsDir():
			return saveFolder(from, to)
		default:
			return saveFile(from, to, info)
		}
	})
	return errors.Join(err, o.fixHomePaths())
}

// fixHomePaths corrects the rules for extensions that Gemini has written for
// "everywhere in the home", which name the overlay.
func (o *overlay) fixHomePaths() error {
	path := filepath.Join(o.home, enablement)
	rules, _ := os.ReadFile(path)
	fixed := bytes.ReplaceAll(rules, []byte(o.dir+"/"), []byte(strings.TrimSuffix(o.home, "/")+"/"))
	if !bytes.Equal(fixed, rules) {
		return writeFile(fspath.Real(path), fixed, 0o600, time.Now())
	}
	return nil
}

// transient reports whether a name is that of a lock, or of a file being written.
func transient(name string) bool {
	return strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, ".tmp") || strings.Contains(name, ".tmp.")
}

// saveFile copies a file, and leaves a link to the copy in its place.
func saveFile(from, to string, info fs.FileInfo) error {
	if err := copyNewer(from, to); err != nil {
		return err
	}
	if now, err := os.Lstat(from); err != nil || !now.ModTime().Equal(info.ModTime()) {
		return err // It was saved again meanwhile.
	}
	return renameio.Symlink(to, from)
}

// saveFolder moves a folder, whose open files stay open. One that cannot be moved
// is copied, and stays in the overlay as it may be in use.
func saveFolder(from, to string) error {
	if old, err := os.Stat(filepath.Join(to, installRecord)); err == nil {
		update, err := os.Stat(filepath.Join(from, installRecord))
		if err == nil && update.ModTime().After(old.ModTime()) {
			_ = os.RemoveAll(to) // What stays is written over.
		}
	}
	if os.MkdirAll(filepath.Dir(to), 0o700) == nil && os.Rename(from, to) == nil {
		return os.Symlink(to, from)
	}
	return copyNewer(from, to)
}

// copyNewer copies a file or a tree, but for what is newer where it would go.
func copyNewer(from, to string) error {
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		if there, err := os.Stat(target); err == nil && !there.ModTime().Before(info.ModTime()) || info.IsDir() {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if destination, err := os.Readlink(path); err == nil {
			return renameio.Symlink(destination, target)
		} else if !info.Mode().IsRegular() {
			return nil
		}
		content, err := os.ReadFile(path)
		// The person's own link stays, unless it leads to what cannot be written, such
		// as a Nix store. Gemini by itself would replace it in any case.
		if err != nil || writeFile(fspath.Real(target), content, info.Mode(), info.ModTime()) == nil {
			return err
		}
		return writeFile(target, content, info.Mode(), info.ModTime())
	})
}

// writeFile replaces a file atomically. One that exists keeps its mode.
func writeFile(path string, content []byte, mode fs.FileMode, modified time.Time) error {
	if err := renameio.WriteFile(path, content, mode.Perm(), renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, modified)
}
