package editor

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// editLabel names the person's side of a conflict.
const editLabel = "your edit"

// Resume takes up a copy that was kept, as an edit of the text now. What has changed in that text since the copy
// was made is merged into the copy, with git's conflict markers where both changed the same lines.
func Resume(path, name string, now []byte, limit int) (Copy, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Copy{}, err
	}
	c := Copy{Path: path}
	c.original, err = os.ReadFile(c.originalPath())
	if err != nil || filepath.Base(path) != name {
		return Copy{}, fmt.Errorf("%s is not an edit of %s that berth has kept", path, name)
	}
	edited, err := c.Read(limit)
	if err != nil || bytes.Equal(c.original, now) {
		return c, err
	}
	merged, err := merge(edited, c.original, now)
	if err != nil {
		return Copy{}, fmt.Errorf("cannot merge the changes made since the edit began: %w", err)
	}
	// In this order, a crash in between leaves a copy that merges again to the same text.
	if err := renameio.WriteFile(c.Path, merged, 0o600); err != nil {
		return Copy{}, err
	}
	c.original = now
	return c, renameio.WriteFile(c.originalPath(), now, 0o600)
}

// HasConflict reports whether a text still has a marker that [Resume] put there.
func HasConflict(text []byte) bool {
	marker := []byte("\n<<<<<<< " + editLabel)
	return bytes.HasPrefix(text, marker[1:]) || bytes.Contains(text, marker)
}

func merge(edited, original, now []byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "berth-merge")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	sides := []string{editLabel, "original", "the file now"}
	for i, text := range [][]byte{edited, original, now} {
		if err := os.WriteFile(filepath.Join(dir, sides[i]), text, 0o600); err != nil {
			return nil, err
		}
	}
	cmd := exec.Command("git", append([]string{"merge-file", "--stdout"}, sides...)...)
	cmd.Dir = dir
	merged, err := cmd.Output()
	// An exit code up to 127 counts the conflicts.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if 0 < exit.ExitCode() && exit.ExitCode() <= 127 && len(merged) > 0 {
			return merged, nil
		}
		return nil, fmt.Errorf("git merge-file: %s (%w)", strings.TrimSpace(string(exit.Stderr)), err)
	}
	return merged, err
}
