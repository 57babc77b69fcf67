package race

import (
	"context"
	"fmt"
	"time"
)

// Print runs the race and tells each change in a line, until no agent goes on by itself or ctx ends.
func (r *Race) Print(ctx context.Context, tell func(line string)) {
	defer r.start(ctx)()
	told := make([]string, len(r.entrants))
	for tick := time.Tick(time.Second); ; {
		entrants := r.snapshot()
		for i, e := range entrants {
			if line := e.progress(); line != told[i] {
				told[i] = line
				tell(line)
			}
		}
		if isOver(entrants, false) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-r.changed:
		case <-tick:
		}
	}
}

func (e *entrant) progress() string {
	switch {
	case e.phase() == asking:
		return fmt.Sprintf("%s: %s", e.Name, e.reason())
	case e.checked():
		return fmt.Sprintf("%s: done, and its check %s", e.Name, e.verdict())
	default:
		return fmt.Sprintf("%s: %s", e.Name, e.status())
	}
}
