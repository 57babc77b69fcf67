package described

import (
	"errors"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// drive is [agent.Agent.Terminal].
func drive(d *launchspec.Description, run agent.TerminalLaunch) (*agent.Driver, error) {
	if err := writeExtendedFiles(specOf(d, run.Plan), run.Runtime); err != nil {
		return nil, err
	}
	if d.State.Has(launchspec.FromHooks) {
		return driveHooks(d, run)
	}
	return nil, errors.New("berth cannot follow a described agent yet")
}
