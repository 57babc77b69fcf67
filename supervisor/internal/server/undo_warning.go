package server

import (
	"context"
	"slices"

	"github.com/berth/berth/supervisor/internal/machine"
)

// checkUndo finds out, while the agent starts, whether its files will be undoable.
// The function that it returns waits for the warning, if there is one.
func (l launch) checkUndo(ctx context.Context, checkpointed bool) func() []string {
	// A move that keeps its folder has nothing new to say.
	if !checkpointed || slices.Contains([]string{"undo", "redo", "handoff", "back"}, l.path) {
		return func() []string { return nil }
	}
	found := make(chan []string, 1)
	go func() {
		defer close(found)
		site := l.from.site
		// A link that has dropped fails the launch itself.
		if warning, _ := machine.UndoWarning.Call(ctx, site.link, machine.Workplace{Dir: l.record.Dir, Environ: site.Environ}); warning != "" {
			found <- []string{warning}
		}
	}()
	return func() []string { return <-found }
}
