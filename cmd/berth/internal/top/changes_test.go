package top

import (
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func TestRowsShowChangesAndSetUpsAt80Columns(t *testing.T) {
	cart, fresh, broken, refused := agent(1, sidecar.Idle, 0), agent(2, sidecar.Starting, 0),
		agent(3, sidecar.Exited, 0), agent(4, sidecar.Idle, -time.Second)
	cart.Name, cart.Prompt = "cart", "Add a cart"
	cart.Git = &api.Git{Branch: "cart", Files: 2, Added: 120, Removed: 4,
		Conflicts: []api.Conflict{{Pane: "p2", Files: []string{"app.js"}}}}
	fresh.Name, fresh.SettingUp = "login", true
	broken.SetUpFailed, broken.ExitCode = true, new(1)
	refused.TaskRefused, refused.Warning = true, "its task was not sent: why"
	d := newHarness(t, 80, 24, cart, fresh, broken, refused)
	d.lists("p3* p4 p2 p1")
	d.shows("■ set-up failed", "■ task refused", "◌ setting up", "cart    +120 -4 !p2  Add a cart")
	d.keys("j")
	d.shows("│ its task was not sent: why")
	d.keys("G")
	d.shows("│ ! Conflicts with p2 login in app.js", "r review", "q quit")
}

func TestNewKeepsWhatWasTypedUntilItIsSent(t *testing.T) {
	d := newHarness(t, 80, 24)
	d.keys("ncart")
	d.key(tea.KeyEnter)
	d.keys("Add it")
	d.key(tea.KeyEscape)
	d.keys("n")
	d.shows("new branch › cart")
	d.key(tea.KeyEnter)
	d.shows("task for cart › Add it")
	d.key(tea.KeyEnter)
	d.shows("Starting cart…")
}
