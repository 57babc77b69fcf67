package top

import (
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
)

func TestThoseWhoNeedThePersonAreFirst(t *testing.T) {
	finished := agent(3, sidecar.Idle, time.Second)
	finished.Unseen = true
	d := newHarness(t, 80, 24, agent(1, sidecar.Running, 0), agent(2, sidecar.Idle, 0), finished,
		agent(4, sidecar.Working, 0),
		agent(5, sidecar.Blocked, time.Second), agent(6, sidecar.Blocked, time.Hour), agent(7, sidecar.Exited,
			time.Hour), agent(8, sidecar.Exited, -time.Second))
	d.lists("p6* p5 p3 p4 p2 p1 p8")
	d.key(tea.KeyTab)
	d.key(tea.KeyTab)
	d.lists("p6 p5 p3* p4 p2 p1 p8")
	d.key(tea.KeyTab)
	d.keys("e")
	d.lists("p6* p5 p3 p4 p2 p1 p8 p7")
}

func TestNoEventMovesTheSelection(t *testing.T) {
	d := newHarness(t, 80, 24, agent(1, sidecar.Blocked, 0), agent(2, sidecar.Idle, 0))
	d.keys("/blocked")
	d.key(tea.KeyEnter)
	d.lists("p1*")
	d.receive(agent(1, sidecar.Working, 0), agent(2, sidecar.Blocked, 0))
	d.lists("p2 p1*")
	d.receive(agent(2, sidecar.Blocked, 0))
	d.lists("p2")
	d.keys("f")
	d.shows("p1 was removed", "No pane is selected")
}

func TestEditing(t *testing.T) {
	d := newHarness(t, 80, 24, agent(1, sidecar.Idle, 0))
	d.keys("pone 👍🏽x")
	d.key(tea.KeyLeft)
	d.key(tea.KeyBackspace)
	d.Update(tea.PasteMsg{Content: "two\rthree "})
	d.key(tea.KeyEscape)
	d.keys("p")
	if got := d.input.Text(); got != "one two\nthree x" {
		t.Errorf("the draft is %q", got)
	}
	d.shows("p1 claude › one two↵three x")
}

func TestAPopupQuitsAfterItsJump(t *testing.T) {
	pane := agent(1, sidecar.Idle, 0)
	pane.TmuxPane = "%3"
	for _, popup := range []bool{false, true} {
		d := newHarness(t, 80, 24, pane)
		d.shows("enter attach")
		d.InTmux, d.Popup = true, popup
		d.shows("enter jump")
		if quit := d.act("enter")().(step)(); (quit != nil) != popup || d.note.text != "Jumped to p1 claude." {
			t.Errorf("in a popup: %v; quits: %v; says %q", popup, quit != nil, d.note.text)
		}
	}
}
