package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// keepsACPKind reports whether a table with a command and no kind still changes the built-in ACP profile of its
// name. The name of one of the registry's agents may be that of the person's own profile for another program.
func (p Profile) keepsACPKind() bool {
	kind, err := sidecar.Kinds().Named(p.builtInKind)
	if err == nil && launchspec.FromRegistry(kind) {
		return filepath.Base(p.Command) == kind.Traits().Command
	}
	return strings.HasSuffix(p.builtInKind, "-acp")
}

// kindChoices is the error for a kind that is none of these.
func kindChoices(names []string) error {
	kinds := sidecar.Kinds()
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		kind, err := kinds.Named(name)
		return err == nil && launchspec.FromRegistry(kind)
	})
	return fmt.Errorf("it must be one of %s, or %s", strings.Join(names, ", "), launchspec.RegistryChoices)
}
