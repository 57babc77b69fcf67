package plan

import (
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/settings"
)

// CheckServices refuses an agent whose services are not all set up.
func (d Draft) CheckServices(s settings.Settings) error {
	for _, name := range d.Lent {
		if _, err := s.Service(name); err != nil && d.Kind.IsAgent() {
			return err
		}
	}
	return nil
}

// AddServices gives an agent a shim for each of its services, and returns the
// warnings. berth is the path of berth's own binary.
func (d *Draft) AddServices(berth string) (warnings []string) {
	if !d.Kind.IsAgent() {
		return nil
	}
	for _, name := range d.Lent {
		shim := launchspec.MCPRecipe{Command: berth, Args: []string{home.Internal, "shim", name}}
		if err := shim.Check(); err != nil {
			warnings = append(warnings, fmt.Sprintf("starting without the service %s: its recipe is malformed: %v", name, err))
			continue
		}
		d.Services = append(d.Services, launchspec.Service{Name: name, Shim: shim})
	}
	return warnings
}

// Warnings has a line for each duplicate.
func Warnings(found []Duplicate) (warnings []string) {
	for _, duplicate := range found {
		warnings = append(warnings, duplicate.String()+"; "+DuplicateFix)
	}
	return warnings
}
