package server

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

const longestName = 64

// checkName makes sure that the name can stand for that pane in a command.
func checkName(name, pane string, others []records.Record) error {
	switch {
	case name == "":
		return nil
	case utf8.RuneCountInString(name) > longestName:
		return api.Errorf(api.Invalid, "a name has at most %d characters", longestName)
	case !isPrintable(name):
		return api.Errorf(api.Invalid, "the name %+q %s", name, unprintable)
	case records.IsID(name), name == api.NewPane, name[0] == '-':
		return api.Errorf(api.Invalid, "the name %q would be taken for an id, a flag or a new pane", name)
	}
	for _, other := range others {
		if other.Name == name && other.Pane != pane && other.Live() {
			return api.Errorf(api.Failed, "pane %s already has the name %q", other.Pane, name)
		}
	}
	return nil
}

// checkBranch leaves the rest to git, which takes a name that nobody can see. "" is no worktree.
func checkBranch(branch string) error {
	if branch != "" && !isPrintable(branch) {
		return api.Errorf(api.Invalid, "the branch %+q %s", branch, unprintable)
	}
	return nil
}

const unprintable = "has a control character, an invisible one, or a space at one end"

// isPrintable reports whether a person can read a name off the screen, and type it.
func isPrintable(name string) bool {
	const joiners = "\u200c\u200d" // Persian words and many emoji have them inside.
	isHidden := func(r rune) bool {
		return !unicode.IsPrint(r) && !strings.ContainsRune(joiners, r) || r == unicode.ReplacementChar || r == '\u2800' ||
			unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
	}
	return strings.Trim(name, " "+joiners) == name && !strings.ContainsFunc(name, isHidden)
}
