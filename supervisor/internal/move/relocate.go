package move

import (
	"context"
	"fmt"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
)

// Relocate launches a running agent again in the folder of request.NewDir.
func (mover *Mover) Relocate(
	ctx context.Context, c access.Caller, pane string, request api.Resume,
) (api.Launched, error) {
	m, err := mover.begin(ctx, c, pane, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	defer m.end()
	dir, err := m.site.AskedFolder(ctx, request)
	switch {
	case err != nil:
		return api.Launched{}, err
	case dir == m.record.Dir:
		return m.Existing(ctx, c, m.site.From.Settings, pane)
	case !m.record.IsAgent() || m.record.Salvaged():
		return api.Launched{}, fmt.Errorf(`it is running; for another folder, run "berth stop %s" first`, pane)
	}
	next, _, err := m.site.PlanFolder(m.ctx, m.record, dir)
	if err != nil {
		return api.Launched{}, err
	}
	err = m.run(
		prepare("check the agent", m.checkIdle),
		prepare("rehearse the launch", func() error { return m.rehearse(next) }),
		halt(),
		// This has no inverse: checkpoints move only if their old folder is gone.
		step{name: "take the checkpoints along", do: func(m *move) error {
			next, err := m.site.ChangeFolder(m.ctx, m.record, next.Dir)
			m.next = m.relaunchOf(launch.Resume, next, "resumed in "+next.Dir)
			return err
		}},
		startProgram(),
	)
	return m.launched, err
}
