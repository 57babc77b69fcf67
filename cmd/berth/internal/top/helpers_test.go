package top

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A harness is a dashboard with a clock of the test's own. The commands that it
// returns are not run, so nothing is called.
type harness struct {
	*model
	tb  testing.TB
	now time.Time
}

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func newHarness(tb testing.TB, width, height int, panes ...api.Pane) *harness {
	d := &harness{
		model: newModel(tb.Context(), Options{Folder: func(p api.Pane) string { return p.Dir }}), tb: tb, now: noon,
	}
	d.clock, d.started = func() time.Time { return d.now }, noon
	d.Update(tea.WindowSizeMsg{Width: width, Height: height})
	d.receive(panes...)
	return d
}

func agent(n int, state sidecar.State, age time.Duration) api.Pane {
	return api.Pane{ID: fmt.Sprint("p", n), Profile: "claude", State: state, Since: noon.Add(-age), Dir: "/src/shop",
		Conversation: "c"}
}

func (d *harness) receive(panes ...api.Pane) {
	next := snapshot{panes: map[string]api.Pane{}}
	for _, pane := range panes {
		next.panes[pane.ID] = pane
	}
	d.Update(then(func() { d.take(next) }))
}

// keys presses a key for each character.
func (d *harness) keys(text string) {
	for _, r := range text {
		d.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func (d *harness) key(code rune) { d.Update(tea.KeyPressMsg{Code: code}) }

func (d *harness) screen() string { return ansi.Strip(d.View().Content) }

func (d *harness) shows(parts ...string) {
	d.tb.Helper()
	for _, part := range parts {
		if !strings.Contains(d.screen(), part) {
			d.tb.Fatalf("the screen lacks %q:\n%s", part, d.screen())
		}
	}
}

// lists checks the rows' order, with a star on the selected one.
func (d *harness) lists(want string) {
	d.tb.Helper()
	var ids []string
	for _, r := range d.rows {
		ids = append(ids, r.ID+map[bool]string{true: "*"}[r.ID == d.selected])
	}
	if got := strings.Join(ids, " "); got != want {
		d.tb.Fatalf("the rows are %q, want %q", got, want)
	}
}

func manyPanes(n int) (panes []api.Pane) {
	states := []sidecar.State{sidecar.Blocked, sidecar.Idle, sidecar.Working, sidecar.Starting, sidecar.Running}
	for i := range n {
		pane := agent(i+1, states[i%len(states)], time.Duration(i)*time.Minute)
		pane.Name, pane.Dir = fmt.Sprint("名前-", i), fmt.Sprint("/home/somebody/src/project-", i)
		pane.Prompt, pane.Question = strings.Repeat("Mend the ⚙️ of 日本語. ", 9), strings.Repeat("approve it\n", 40)
		pane.Git = &api.Git{Branch: pane.Name, Files: i, Added: i * i, Conflicts: []api.Conflict{{Pane: "p1"}}}
		panes = append(panes, pane)
	}
	return panes
}
