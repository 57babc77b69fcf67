package top

import (
	"context"
	"strings"
	"time"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
)

// recountInterval is well within the time for which the supervisor honours a request for fresh figures.
const recountInterval = 5 * time.Second

// keepCounted tells the supervisor, for as long as the dashboard is open, that its figures are being looked at.
func keepCounted(ctx context.Context, options Options) {
	for ok := true; ok; ok = wait.Sleep(ctx, recountInterval) == nil {
		_ = options.Client.Recount(ctx, options.Origin) // The list of panes tells of a lost supervisor.
	}
}

func branchOf(pane api.Pane) string {
	if pane.Git == nil {
		return ""
	}
	return pane.Git.Branch
}

// changesOf draws a pane's counts of lines, and the mark of its conflicts.
func changesOf(t ui.Theme, pane api.Pane) (l ui.Line) {
	added, removed, mark := pane.Git.Summary()
	if added == "" {
		return nil
	}
	l = ui.Join(t.Good.Of(added), ui.Blanks(1), t.Bad.Of(removed))
	if mark != "" {
		l = ui.Join(l, ui.Blanks(1), ui.Bold.And(t.Alarm).Of(mark))
	}
	return l
}

// troubleLines says, above a pane's screen, what is wrong that the screen does not show.
func (m *model) troubleLines(pane api.Pane) (lines []ui.Line) {
	if pane.TaskRefused {
		lines = m.theme.Bad.Of(pane.Warning).Wrap(m.width - boxSides)
	}
	if pane.Git == nil || len(pane.Git.Conflicts) == 0 {
		return lines
	}
	var conflicts []string
	for _, conflict := range pane.Git.Conflicts {
		text := strings.TrimSpace(conflict.Pane + " " + nameOf(m.panes[conflict.Pane]))
		if len(conflict.Files) > 0 {
			text += " in " + strings.Join(conflict.Files, ", ")
		}
		conflicts = append(conflicts, text)
	}
	return append(lines, m.theme.Alarm.Of("! Conflicts with "+strings.Join(conflicts, "; ")).Shorten(m.width-boxSides))
}
