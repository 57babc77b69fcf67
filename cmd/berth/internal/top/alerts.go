package top

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// alertBacklog is how many desktop notifications can wait to be shown.
	alertBacklog = 64
	// alertLife drops those that came while another command had the terminal. The list has that news by then.
	alertLife = 10 * time.Second
)

// An alert is a desktop notification, and the time when it came.
type alert struct {
	sidecar.Alert
	came time.Time
}

// receiveAlerts returns when the supervisor goes away, or at once in a pane, which gets none.
func (m *model) receiveAlerts(ctx context.Context) {
	if !m.InTmux { // There they go to the status line.
		_ = m.Client.Alerts(ctx, func(a sidecar.Alert) { wait.Offer(m.alerts, alert{a, m.clock()}) })
	}
}

func (m *model) awaitAlert() tea.Cmd {
	return func() tea.Msg {
		next := <-m.alerts
		return step(func() tea.Cmd { return tea.Batch(m.showAlert(next), m.awaitAlert()) })
	}
}

func (m *model) showAlert(a alert) tea.Cmd {
	if m.focused || m.clock().Sub(a.came) > alertLife {
		return nil
	}
	return tea.Raw(sidecar.AlertStyleOf(m.Origin.Environ).Sequence(a.Alert))
}
