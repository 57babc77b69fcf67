package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/berth/berth/supervisor/internal/records"
)

// Files is what holds for every target of the files broker.
type Files struct {
	// MaxSize is the size of the largest file that is read.
	MaxSize int
	// AgentsReadAnywhere lets a pane read a file outside another's folder, as
	// the person may.
	AgentsReadAnywhere bool
}

// A Target is a place that the files broker reaches: on this machine, on a
// Host, or behind the files server at URL.
type Target struct {
	Name         string
	Roots        []string
	Writable     bool
	Host         string
	URL          string
	TokenCommand []string
	unknown      error
}

// Check refuses a target whose place is in doubt. After a slip in "url" or
// "host", its roots would be taken for folders of this machine.
func (t *Target) Check() error {
	switch {
	case t.unknown != nil:
		return t.unknown
	case t.URL != "" && t.Host != "":
		return errors.New("the target has both a host and a url; take one out of the settings")
	case t.URL == "" && len(t.TokenCommand) > 0:
		return fmt.Errorf(`the target has a token_command and no url; run "berth config set targets.%s.url URL"`, t.Name)
	}
	return nil
}

// DefaultMaxSize is the usual [Files.MaxSize].
const DefaultMaxSize = 10 << 20

func (s *Settings) filesSchema() node {
	return node{keys: table{
		"max_size":             size(&s.Files.MaxSize),
		"agents_read_anywhere": boolean(&s.Files.AgentsReadAnywhere),
	}}
}

func (s *Settings) targetSchema(name string) node {
	if s.Targets[name] == nil {
		s.Targets[name] = &Target{Name: name}
	}
	target := s.Targets[name]
	return node{unknown: &target.unknown, keys: table{
		"roots":         list(&target.Roots, checkRoot),
		"writable":      boolean(&target.Writable),
		"host":          text(&target.Host, nil),
		"url":           text(&target.URL, checkURL),
		"token_command": list(&target.TokenCommand, nil),
	}}
}

// complete checks the name, which must stand before the colon of TARGET:PATH
// and never for a pane.
func (t *Target) complete() error {
	if t.Name == "" || t.Name[0] == '-' || strings.Contains(t.Name, ":") || records.IsID(t.Name) {
		return errors.New("a target's name has no colon, opens with no dash, and is no id such as p3")
	}
	return nil
}

func checkRoot(root string) error {
	if !filepath.IsAbs(root) {
		return fmt.Errorf("%q is not an absolute path", root)
	}
	return nil
}
