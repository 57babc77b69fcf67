package console

import (
	"bytes"
	"net"
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

type silentOwner struct{}

func (silentOwner) Clients(int, []string, []wire.Seat) {}
func (silentOwner) Continue()                          {}
func (silentOwner) BeforeKeys([]byte)                  {}

// A report's handler stands for all the disk I/O that a report causes: checkpoints, claims, the status and the log.
func TestASlowReportHoldsUpNoOutput(t *testing.T) {
	c := New(silentOwner{}, wire.Size{})
	handling, diskAnswers := make(chan struct{}, 2), make(chan struct{})
	var handled []string
	session, err := c.Open(Options{Reported: func(events []screen.Event, _ int) {
		handling <- struct{}{}
		<-diskAnswers
		handled = append(handled, events[0].Payload)
	}})
	if err != nil {
		t.Fatal(err)
	}
	go session.Relay()
	write := func(output string) {
		if _, err := session.TTY.WriteString(output); err != nil {
			t.Fatal(err)
		}
	}
	write("\x1b]7501;first\a")
	<-handling

	// Attaching takes the output lock, and so does each later piece of output.
	ours, theirs := net.Pipe()
	go c.Serve(wire.NewConn(theirs), wire.Attach{})
	write("\x1b]7501;second\alater output")
	var shown []byte
	for conn := wire.NewConn(ours); !bytes.Contains(shown, []byte("later output")); {
		_, payload, err := conn.ReadFrame()
		if err != nil {
			t.Fatal(err)
		}
		shown = append(shown, payload...)
	}
	ours.Close()

	close(diskAnswers)
	session.TTY.Close()
	session.Close()
	if !slices.Equal(handled, []string{"first", "second"}) {
		t.Errorf("when the session closed, the handled reports were %q", handled)
	}
}
