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
	case strings.ContainsFunc(name, unicode.IsControl):
		return api.Errorf(api.Invalid, "the name %q has a control character", name)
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
