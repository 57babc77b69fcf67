// Package gittest gives tests a folder to work in with the real git, apart
// from the settings of whoever runs them.
package gittest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

// A Folder is a place to run scripts in.
type Folder struct {
	// Dir is the folder, with symlinks resolved. Its parent is the test's too.
	Dir     string
	Environ launchspec.Environ

	t testing.TB
}

// New makes an empty folder. Without git it skips the test, or in CI fails it.
func New(t testing.TB) Folder {
	t.Helper()
	Need(t, "git")
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := Folder{t: t, Dir: base, Environ: launchspec.Environ{
		"PATH=" + os.Getenv("PATH"), "HOME=" + base + "/home", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + base,
	}}
	f.Sh(`mkdir home work; cat > home/.gitconfig <<-END
		[user]
		name = Test
		email = test@example.com
		[init]
		defaultBranch = main
		[gc]
		auto = 0
		[protocol "file"]
		allow = always
		END`)
	return f.In("work")
}

// Need skips the test without the program, or in CI fails it.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(program, "is not installed")
	} else if err != nil {
		t.Skip(program, "is not installed")
	}
}

// In returns another folder, named from this one or from the root.
func (f Folder) In(dir string) Folder {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.Dir, dir)
	}
	f.Dir = dir
	return f
}

// Sh runs a script, which must succeed, and returns its output.
func (f Folder) Sh(script string) string {
	f.t.Helper()
	var complaint strings.Builder
	cmd := exec.Command("sh", "-ec", "umask 022\n"+script)
	cmd.Dir, cmd.Env, cmd.Stderr = f.Dir, f.Environ, &complaint
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s\n%v: %s", script, err, &complaint)
	}
	return string(out)
}

// Picture lists everything in the folder, .git included, with its mode and
// content, a line for each.
func (f Folder) Picture() string {
	f.t.Helper()
	var picture strings.Builder
	err := filepath.Walk(f.Dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == f.Dir {
			return err
		}
		var content []byte
		target, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		}
		fmt.Fprintf(&picture, "%q %v %q %q\n", path[len(f.Dir)+1:], info.Mode(), target, content)
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return picture.String()
}

// Expect fails the test unless the folder matches an earlier Picture.
func (f Folder) Expect(picture string) {
	f.t.Helper()
	now := f.Picture()
	for _, side := range [][3]string{{"missing", picture, now}, {"unexpected", now, picture}} {
		for line := range strings.Lines(side[1]) {
			if !strings.Contains("\n"+side[2], "\n"+line) {
				f.t.Errorf("%s: %.200s", side[0], strings.TrimSpace(line))
			}
		}
	}
}
