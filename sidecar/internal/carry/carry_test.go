package carry

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
)

// newCarrier returns the carrier of a pane whose program takes text, and counts its saves.
func newCarrier(h home.Home, pane string, saves *int) *Carrier {
	owner := status.New()
	owner.BeginLaunch(launchspec.Conversation{}, wire.LastTurn{}, "")
	owner.SetProgram(1, true)
	return &Carrier{
		Home: h, Pane: pane, Log: hclog.NewNullLogger(), Console: console.New(nil, wire.Size{}), Status: owner,
		Save: func() { *saves++ },
	}
}

func writing(ctx context.Context, write func(wire.Draft) error) Program {
	return Program{Life: ctx, Driver: &agent.Driver{
		WriteDraft: func(_ context.Context, _ *console.Console, draft wire.Draft) error { return write(draft) },
	}}
}

func TestADraftThatIsNotTakenWaitsForTheNextMove(t *testing.T) {
	c, written := newCarrier("", "p1", new(int)), ""
	move := func(p Program) []string {
		if err := c.Collect(Program{}, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
		return c.FinishMove(t.Context(), p, "")
	}
	c.AddDraft(wire.DraftOf("one"))
	refused := move(writing(t.Context(), func(wire.Draft) error { return errors.New("no input box") }))
	c.AddDraft(wire.DraftOf(" two"))
	taken := move(writing(t.Context(), func(draft wire.Draft) error { written = draft.Text(); return nil }))
	if len(refused) != 1 || len(taken) != 0 || written != "one two" {
		t.Errorf("the warnings are %q and %q, and the agent got %q", refused, taken, written)
	}
}

func TestAHandoffTakesTheDraftToTheOtherPane(t *testing.T) {
	dir, err := os.MkdirTemp("", "carry") // A test's own folder may be too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	var sourceSaves, targetSaves int
	h := home.Home(dir)
	source, target := newCarrier(h, "p1", &sourceSaves), newCarrier(h, "p2", &targetSaves)
	source.AddDraft(wire.DraftOf("draft"))
	_ = status.Reset(h.PaneDir("p1"))
	listener, err := net.Listen("unix", h.PaneSocket("p1"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	served := make(chan error, 1)
	go func() {
		raw, err := listener.Accept()
		if err == nil {
			defer raw.Close()
			var request wire.HandOver
			conn := wire.NewConn(raw)
			message, _ := conn.Receive()
			err = errors.Join(json.Unmarshal(message.Body, &request), source.HandOver(conn, request.To))
		}
		served <- err
	}()

	written := ""
	program := writing(t.Context(), func(draft wire.Draft) error { written = draft.Text(); return nil })
	warnings := target.FinishMove(t.Context(), program, "p1")
	if err := <-served; err != nil || len(warnings) > 0 || written != "draft" {
		t.Fatalf("the agent got %q, with the warnings %q and the error %v", written, warnings, err)
	}
	left, _ := source.input()
	if _, handedOver := source.Marks(); !handedOver || !left.Empty() || sourceSaves != 1 || targetSaves != 1 {
		t.Errorf("the source keeps %q; it saved %d times, and the target %d", left.Text(), sourceSaves, targetSaves)
	}
}
