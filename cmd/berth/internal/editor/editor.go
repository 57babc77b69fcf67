// Package editor lets the person edit a copy of a text in their own editor. The copy stays on disk until it is
// discarded, so an edit that could not be applied is never lost.
package editor

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/launchspec"
)

// A Copy is a text that is being edited. It has a folder of its own, so that it can have the name of the real file,
// by which an editor picks its language. The text that it started from is beside that folder.
type Copy struct {
	Path     string
	original []byte
}

// New makes a copy of original below dir.
func New(dir, name string, original []byte) (Copy, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Copy{}, err
	}
	folder, err := os.MkdirTemp(dir, "")
	if err != nil {
		return Copy{}, err
	}
	c := Copy{Path: filepath.Join(folder, name), original: original}
	err = errors.Join(os.WriteFile(c.originalPath(), original, 0o600), os.WriteFile(c.Path, original, 0o600))
	if err != nil {
		c.Discard()
	}
	return c, err
}

func (c Copy) originalPath() string { return filepath.Dir(c.Path) + ".original" }

// Discard removes the copy. Another file that the person saved beside it stays.
func (c Copy) Discard() {
	for _, path := range []string{c.Path, c.Path + "~", filepath.Dir(c.Path), c.originalPath()} {
		_ = os.Remove(path)
	}
}

// Edit runs $VISUAL, $EDITOR or vi on the copy, and waits for it.
func (c Copy) Edit() error {
	editor := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), "vi")
	// As for git, the variable is a shell command, and may have arguments. The shell must outlast a Ctrl-C that
	// the editor handles.
	command := editor
	if _, err := exec.LookPath(editor); err == nil { // Its path may have a space.
		command = launchspec.ShellJoin([]string{editor})
	}
	cmd := exec.Command("/bin/sh", "-c", "trap : INT QUIT; "+command+` "$@"`, "sh", c.Path)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	keys := make(chan os.Signal, 1)
	signal.Notify(keys, os.Interrupt, syscall.SIGQUIT)
	defer signal.Stop(keys)
	err := cmd.Run()
	const notFound = 127
	switch {
	case err == nil:
		return nil
	case cmd.ProcessState.ExitCode() == notFound:
		return fmt.Errorf("the editor %q was not found; set VISUAL or EDITOR", editor)
	}
	return fmt.Errorf("the editor %q failed: %w", editor, err)
}

// Read returns the edited text, which may have up to limit bytes, in the form of the original.
func (c Copy) Read(limit int) ([]byte, error) {
	file, err := os.Open(c.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	edited, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(edited) > limit {
		return nil, fmt.Errorf("the edited text is larger than %d MiB", limit>>20)
	}
	return inFormOf(c.original, edited), err
}

// inFormOf takes back what editors change unasked: they drop a byte order mark, end new lines or all lines without
// a carriage return, and add a last newline.
func inFormOf(original, edited []byte) []byte {
	if len(original) == 0 || len(edited) == 0 {
		return edited
	}
	bom, lf, crlf := []byte("\uFEFF"), []byte("\n"), []byte("\r\n")
	if bytes.HasPrefix(original, bom) && !bytes.HasPrefix(edited, bom) {
		edited = append(bom, edited...)
	}
	if lines := bytes.Count(original, lf); lines > 0 && lines == bytes.Count(original, crlf) {
		edited = bytes.ReplaceAll(bytes.ReplaceAll(edited, crlf, lf), lf, crlf)
	}
	if rest, added := bytes.CutSuffix(edited, lf); added && !bytes.HasSuffix(original, lf) {
		edited = rest
		if !bytes.HasSuffix(original, []byte("\r")) {
			edited = bytes.TrimSuffix(rest, []byte("\r"))
		}
	}
	return edited
}
