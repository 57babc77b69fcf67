package home

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Binary returns the path of the copy of berth that belongs to this build,
// whether or not the copy has been made.
func (h Home) Binary() (string, error) {
	path, _, err := h.readSelf()
	return path, err
}

func (h Home) readSelf() (copyPath string, content []byte, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	content, err = os.ReadFile(self)
	if err != nil {
		return "", nil, err
	}
	sum := sha256.Sum256(content)
	return h.Path("builds", hex.EncodeToString(sum[:8]), "berth"), content, nil
}

// install keeps a copy of this binary, so that an upgrade, or the end of
// "go run", takes nothing away from a live pane.
func (h Home) install() (_ string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot copy berth into %s: %w", h, err)
		}
	}()
	path, content, err := h.readSelf()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, WriteFile(path, content, 0o700)
}

// lastBuildLink leads to the build that was last started as the supervisor.
const lastBuildLink = "supervisor.build"

func (h Home) lastBuild() (string, error) {
	if path, err := filepath.EvalSymlinks(h.Path(lastBuildLink)); err == nil {
		return path, nil
	}
	return h.install()
}

// PruneBuilds removes the copies of berth other than those in use.
func (h Home) PruneBuilds(inUse []string) error {
	lock, err := h.Lock("start")
	if err != nil {
		return err
	}
	defer lock.Close()
	entries, err := os.ReadDir(h.Path("builds"))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// Only the build's name is compared: the path of a running binary has
		// its links resolved, and the state folder's may not.
		used := func(binary string) bool { return filepath.Base(filepath.Dir(binary)) == entry.Name() }
		if !slices.ContainsFunc(inUse, used) {
			if err := os.RemoveAll(h.Path("builds", entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
