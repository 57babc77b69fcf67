package layout_test

import (
	"context"
	"testing"

	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/layout/builtin"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

// A oneSlot is a layout with a single slot, in which berth runs nothing.
type oneSlot struct{ builtin.Layout }

func (oneSlot) Name() string { return "one" }

func (oneSlot) Slots(context.Context, string) []layout.Slot {
	record := records.Record{Pane: "#1", Foreign: true, Shown: records.View{Layout: "one", Slot: "#1"}}
	return []layout.Slot{{ID: "#1", Record: record}}
}

func TestAPaneBelongsToTheLayoutThatShowsIt(t *testing.T) {
	w := testworld.New(t, oneSlot{})
	w.Open("shell")
	for name, want := range map[string]string{"p1": "", "#1": "one"} {
		pane := testworld.Must(w.Layouts.Locate(t.Context(), access.Person, name))(t)
		testworld.Equal(t, "the layout of "+name, w.Layouts.Of(pane).Name(), want)
	}
	_, err := w.Layouts.Locate(t.Context(), access.Person, "#2")
	testworld.Refused(t, err, `there is no pane "#2": the running ones are p1 (shell)`)
}
