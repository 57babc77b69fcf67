package described

import (
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// drive is [agent.Agent.Terminal].
func drive(d *launchspec.Description, run agent.TerminalLaunch) (*agent.Driver, error) {
	if err := writeExtendedFiles(specOf(d, run.Plan), run.Runtime); err != nil {
		return nil, err
	}
	repeatOwnRules(d, run)
	if !d.HasTools() && (run.MCP != nil || len(run.Services) > 0) {
		run.Pane.ServersRejected() // Otherwise its first prompt would wait for them.
	}
	if d.State.Has(launchspec.FromHooks) {
		return driveHooks(d, run)
	}
	return driveReports(d, run), nil
}
