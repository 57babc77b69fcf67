package worktree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/trust"
)

const (
	factsVersion = 1
	factsPrefix  = ".facts-"
)

// Facts is what berth knows about a worktree that it has made. Its file is beside the worktree.
type Facts struct {
	Version int `json:"version"`
	// Top is the worktree's top, and Main the main checkout of its repository.
	Top  string `json:"-"`
	Main string `json:"-"`
	// Base is the local branch on which the work is to land. It is empty if that is not known.
	Base string `json:"base,omitempty"`
	// Start is the commit at which berth made the branch. It is empty for a branch that existed.
	Start string `json:"start,omitempty"`
	// Carried is the tree with which the worktree began, if uncommitted changes were copied into it.
	// No ref holds that tree, so git may have pruned it.
	Carried string `json:"carried,omitempty"`
	// Prepared is the tree that the hook and the set-up have left, which git may have pruned too. It takes time to
	// write, so it is noted only if Measured is set: for a worktree that goes on from another's files, as in a race.
	Prepared string `json:"prepared,omitempty"`
	Measured bool   `json:"measured,omitempty"`
	// Port is the first of the worktree's block of ports.
	Port int `json:"port"`
	// Hook is the command line of the repository's post-checkout hook, until that has been started.
	Hook []string `json:"hook,omitempty"`
	// NeedsSetUp is set until the project's set-up has succeeded, or has turned out not to exist.
	NeedsSetUp bool `json:"needs_set_up,omitempty"`
}

// Root returns the folder that holds berth's worktrees.
func Root(h home.Home) string { return h.Path("worktrees") }

// FactsOf returns the facts of the worktree that dir is in, if berth has made that. It runs no git.
func FactsOf(h home.Home, dir string) (Facts, bool) {
	top := topOf(h, dir)
	if top == "" {
		return Facts{}, false
	}
	facts, err := readFacts(top)
	return facts, err == nil
}

// FactsForLaunch is [FactsOf] for a program that is about to run in dir. A worktree that has no facts,
// as one of an earlier release has not, is given its ports. Outside berth's worktrees the result is zero.
func FactsForLaunch(h home.Home, dir string) (Facts, error) {
	top := topOf(h, dir)
	if top == "" {
		return Facts{}, nil
	}
	facts, err := readFacts(top)
	if errors.Is(err, fs.ErrNotExist) {
		err = facts.saveWithPorts()
	}
	return facts, err
}

// topOf returns the top of the worktree of berth's that dir is in, or "".
func topOf(h home.Home, dir string) string {
	root := fspath.Real(Root(h))
	inner, inside := strings.CutPrefix(fspath.Real(dir), root+"/")
	name, _, _ := strings.Cut(inner, "/")
	if !inside || !isFile(filepath.Join(root, name, ".git")) {
		return ""
	}
	return filepath.Join(root, name)
}

// Variables returns what every program in the worktree is told about it. Zero facts have none.
func (f Facts) Variables() launchspec.Environ {
	if f.Port == 0 {
		return nil
	}
	return launchspec.Environ{launchspec.EnvPort + "=" + strconv.Itoa(f.Port), launchspec.EnvMain + "=" + f.Main}
}

func factsPath(top string) string {
	return filepath.Join(filepath.Dir(top), factsPrefix+filepath.Base(top))
}

func readFacts(top string) (Facts, error) {
	facts, err := readStoredFacts(top)
	facts.Main = trust.MainCheckout(top) // It is looked up each time, since the person may rename it.
	return facts, err
}

func readStoredFacts(top string) (Facts, error) {
	facts := Facts{Top: top}
	content, err := os.ReadFile(factsPath(top))
	if err != nil {
		return facts, err
	}
	if err := json.Unmarshal(content, &facts); err != nil {
		return facts, fmt.Errorf("cannot read %s: %w; remove it to start anew", factsPath(top), err)
	}
	if facts.Version > factsVersion {
		return facts, fmt.Errorf("%s has format %d; upgrade berth to read it", factsPath(top), facts.Version)
	}
	return facts, nil
}

// Retarget gives a new base to the worktrees of a repository that were to land on the old one.
func Retarget(h home.Home, main, oldBase, newBase string) (err error) {
	for _, name := range home.Names(Root(h)) {
		facts, found := FactsOf(h, filepath.Join(Root(h), name))
		if found && facts.Main == main && facts.Base == oldBase {
			facts.Base = newBase
			err = errors.Join(err, facts.Save())
		}
	}
	return err
}

// Save writes the facts.
func (f Facts) Save() error {
	f.Version = factsVersion
	content, _ := json.Marshal(f) // It is all plain data.
	return home.WriteFile(factsPath(f.Top), append(content, '\n'), launchspec.FileMode)
}
