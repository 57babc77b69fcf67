package console

import (
	"net"
	"testing"

	"github.com/berth/berth/sidecar/internal/wire"
)

func TestAnAlertNeverLandsInsideTheProgramsOutput(t *testing.T) {
	c := New(silentOwner{}, wire.Size{Cols: 80, Rows: 24})
	ours, theirs := net.Pipe()
	theirs.Close()
	c.clients = []*client{{console: c, conn: wire.NewConn(ours)}}
	for _, step := range []struct {
		output string
		free   bool
	}{{"a\x1b[3", false}, {"1m\xc3", false}, {"\xa9\x1b]0;title", false}, {"\a", true}} {
		c.show([]byte(step.output), nil)
		if found, done := c.tryAlert(wire.Alert{Title: "berth"}); !found || done != step.free {
			t.Errorf("after %q: found %v, done %v", step.output, found, done)
		}
	}
	c.clients[0].Inside = "p2"
	if found, _ := c.tryAlert(wire.Alert{}); found {
		t.Error("the alert went to a terminal inside another pane")
	}
}
