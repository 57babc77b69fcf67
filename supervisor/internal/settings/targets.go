package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/berth/berth/supervisor/internal/records"
)

// A Target is a place that the files broker reaches: on this machine, on a
// Host, or behind the files server at URL.
type Target struct {
	Name     string
	Roots    []string
	Writable bool
	Host     string
	Remote
	unknown error
}

// Check refuses a target whose location is unclear. After a typo in "url" or "host", its roots would be taken
// for folders of this machine.
func (t *Target) Check() error {
	switch {
	case t.unknown != nil:
		return t.unknown
	case t.URL != "" && t.Host != "":
		return errors.New("the target has both a host and a url; take one out of the settings")
	case t.URL == "" && len(t.TokenCommand) > 0:
		return fmt.Errorf(`the target has a token_command and no url; run "berth config set targets.%s.url URL"`,
			t.Name)
	}
	return t.check(targetsTable + t.Name)
}

func newTarget(name string) *Target { return &Target{Name: name} }

func targetSchema(target *Target) node {
	keys := remoteSchema(&target.Remote)
	keys["roots"], keys["writable"] = list(&target.Roots, checkRoot), boolean(&target.Writable)
	keys["host"] = text(&target.Host, nil)
	return node{unknown: &target.unknown, keys: keys}
}

// complete checks the name, which must be usable in TARGET:PATH and must not look like a pane's id.
func (t *Target) complete() error {
	if t.Name == "" || t.Name[0] == '-' || strings.Contains(t.Name, ":") || records.IsID(t.Name) {
		return errors.New("a target's name cannot have a colon, start with a dash, or be an id such as p3")
	}
	return nil
}

func checkRoot(root string) error {
	if !filepath.IsAbs(root) {
		return fmt.Errorf("%q is not an absolute path", root)
	}
	return nil
}
