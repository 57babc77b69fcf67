package described

import (
	"errors"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// drive is [agent.Agent.Terminal].
func drive(*launchspec.Description, agent.TerminalLaunch) (*agent.Driver, error) {
	return nil, errors.New("berth cannot follow a described agent yet")
}
