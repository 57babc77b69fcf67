package notify

import (
	"context"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

// alert sends a desktop notification to the pane's own terminal, or else to that of the pane which was used
// last, or else to the dashboards. It never goes through a host, which must learn nothing of another pane.
func (n *Notifier) alert(about records.Record, m message) {
	others := n.Monitor.Panes.Where(func(r *records.Record) bool {
		return r.Live() && r.Host == "" && r.Pane != about.Pane
	})
	slices.SortFunc(others, func(a, b records.Record) int { return b.Used.Compare(a.Used) })
	alert := sidecar.Alert{Title: m.title, Body: m.brief}
	for _, r := range slices.Insert(others, 0, about) {
		if r.Status.Clients > 0 && n.alertThrough(r.Pane, about.Pane, alert) {
			return
		}
	}
	for dashboard := range n.dashboards.Range {
		wait.Offer(dashboard.(chan sidecar.Alert), alert)
	}
}

func (n *Notifier) alertThrough(pane, about string, alert sidecar.Alert) (taken bool) {
	ctx, stop := context.WithTimeout(n.Monitor.Life, callTimeout)
	defer stop()
	alert.Own = pane == about
	taken, _ = n.Monitor.Sidecar(pane).Alert(ctx, alert)
	return taken
}

// Alerts passes a dashboard the desktop notifications that no attached terminal takes, until send reports false
// or ctx ends. The first call of send has none, and marks the start.
func (n *Notifier) Alerts(ctx context.Context, send func(...sidecar.Alert) bool) {
	alerts := make(chan sidecar.Alert, panes.MostLive)
	n.dashboards.Store(alerts, nil)
	defer n.dashboards.Delete(alerts)
	for listens := send(); listens; {
		select {
		case alert := <-alerts:
			listens = send(alert)
		case <-ctx.Done():
			return
		}
	}
}
