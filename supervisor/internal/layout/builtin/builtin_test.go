package builtin_test

import (
	"testing"

	"github.com/berth/berth/supervisor/internal/layout/builtin"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestATerminalOnAHostIsNotSwitchedToAnotherMachine(t *testing.T) {
	w := testworld.New(t)
	shown, target := w.Open("shell"), w.Open("shell")
	l := builtin.Layout{Monitor: w.Monitor}
	w.Check(l.Focus(t.Context(), shown, target, true))
	shown.Host = "box"
	testworld.Refused(t, l.Focus(t.Context(), shown, target, true), "cannot leave the host box")
}
