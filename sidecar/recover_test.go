package sidecar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/internal/kept"
)

// A shelved is the working folder of pane p1, with its state folder.
type shelved struct {
	gittest.Folder
	t    *testing.T
	home home.Home
}

func newShelved(t *testing.T) shelved {
	f := gittest.New(t)
	return shelved{f, t, home.Home(f.In("../state").Dir)}
}

// keep adds a set for dir, and fills it by running a script in it.
func (s shelved) keep(batch, dir, script string) {
	set, err := kept.OfPane(s.home, "p1").AddToBatch(batch, s.In(dir).Dir, kept.Undo)
	if err != nil {
		s.t.Fatal(err)
	}
	s.In(set.Path).Sh(script)
}

// expect recovers some paths, and compares the files and empty folders that are there afterwards.
func (s shelved) expect(want string, paths ...string) {
	s.t.Helper()
	if _, err := RestoreKept(s.t.Context(), s.home, Recovery{Pane: "p1", Dir: s.Dir, Paths: paths}); err != nil {
		s.t.Fatal(err)
	}
	if got := s.Sh("echo $(find * -type f -o -empty | sort)"); got != want+"\n" {
		s.t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestRecoverTakesTheLatestOfAFileAndAFolderOfOneName(t *testing.T) {
	s := newShelved(t)
	s.keep("", ".", "mkdir x; : > x/in; : > y")
	s.keep("", ".", "mkdir y; : > y/in; : > x")
	s.expect("x y/in", ".")
}

func TestRecoverMakesEmptyFolders(t *testing.T) {
	s := newShelved(t)
	s.keep("", ".", "mkdir -p repository/refs other; : > repository/HEAD")
	s.expect("repository/HEAD repository/refs", "repository")
}

func TestRecoverDoesNotMakeAPanesFolderAgain(t *testing.T) {
	s := newShelved(t)
	s.keep("", ".", ": > a")
	s.In("..").Sh("mv work renamed")
	_, err := RestoreKept(t.Context(), s.home, Recovery{Pane: "p1", Dir: s.Dir})
	if !strings.Contains(fmt.Sprint(err), "berth resume p1 --cwd") {
		t.Errorf("the error is %v", err)
	}
	s.In("..").Sh("test ! -e work")
	s.Folder = s.In("../renamed")
	s.expect("a")
}

func TestRecoverDoesNotPutAWorktreesFilesInTheMainCheckout(t *testing.T) {
	s := newShelved(t)
	s.keep("", "worktrees/gone", ": > a")
	s.expect("worktrees/gone/a")
}

func TestRecoverBringsBackAllFoldersOfOneUndo(t *testing.T) {
	s := newShelved(t)
	s.Sh("mkdir side")
	s.keep("first", ".", ": > earlier")
	s.keep("second", "side", ": > a")
	s.keep("second", ".", ": > b")
	s.expect("b side/a")
}

func TestRecoverFindsAPathWhoseFolderIsALinkNow(t *testing.T) {
	s := newShelved(t)
	s.Sh("mkdir other; ln -s other lib")
	s.keep("", ".", "mkdir lib; : > lib/a")
	s.expect("lib/a other", "lib/a")
}
