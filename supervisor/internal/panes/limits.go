package panes

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// MostLive is how many panes may run at once. It stops an agent that opens panes in a loop.
	MostLive = 500
	// Deepest is how many levels deep panes may open panes, or be shown inside them.
	Deepest     = 8
	longestName = 64
)

// CheckCount makes sure that one more pane may run.
func (t *Table) CheckCount() error { return checkCount(t.Live()) }

func checkCount(live []records.Record) error {
	if len(live) >= MostLive {
		return fmt.Errorf(`%d panes are running, which is the limit; run "berth stop PANE" on one first`, len(live))
	}
	return nil
}

// CheckName makes sure that the name can stand for that pane in a command.
func (t *Table) CheckName(name, pane string) error { return checkName(name, pane, t.Live()) }

func checkName(name, pane string, live []records.Record) error {
	switch {
	case name == "":
		return nil
	case utf8.RuneCountInString(name) > longestName:
		return api.Errorf(api.Invalid, "a name has at most %d characters", longestName)
	case records.IsID(name), name == api.NewPane, name[0] == '-':
		return api.Errorf(api.Invalid, "the name %q would be taken for an id, a flag or a new pane", name)
	}
	for _, other := range live {
		if other.Name == name && other.Pane != pane {
			return api.Errorf(api.Failed, "pane %s already has the name %q", other.Pane, name)
		}
	}
	return CheckPrintable("name", name)
}

// CheckPrintable refuses a name that a person could not read off the screen and
// type again. what says what it names.
func CheckPrintable(what, name string) error {
	const joiners = "\u200c\u200d" // Persian words and many emoji have them inside.
	const blankBraille = '\u2800'
	isHidden := func(r rune) bool {
		return !unicode.IsPrint(r) && !strings.ContainsRune(joiners, r) || r == unicode.ReplacementChar ||
			r == blankBraille || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
	}
	if strings.Trim(name, " "+joiners) != name || strings.ContainsFunc(name, isHidden) {
		const fault = "has a control character, an invisible one, or a space at one end"
		return api.Errorf(api.Invalid, "the %s %+q %s", what, name, fault)
	}
	return nil
}
