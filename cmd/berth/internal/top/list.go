package top

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A rank is a pane's state as the dashboard sees it. The most urgent is first.
type rank int

const (
	blocked rank = iota
	// failed is idle after a turn that failed or did not finish, until the next turn. A failed set-up and a
	// refused task count too.
	failed
	// done is idle after a turn that the person has not looked at.
	done
	working
	starting
	idle
	running
	exited
	ranks
)

// Each rank has a shape of its own, for where there is no colour.
var looks = [ranks]struct{ mark, word string }{
	{"▲", "blocked"}, {"■", "failed"}, {"◆", "done"}, {"●", "working"}, {"◌", "starting"}, {"○", "idle"},
	{"›", "running"}, {"×", "exited"},
}

type row struct {
	api.Pane
	rank rank
}

// A list is the snapshot, filtered and sorted into rows.
type list struct {
	snapshot
	rows []row
	// counts is of all panes, whatever the filter.
	counts [ranks]int

	filter string
	// Panes that exited before started are listed only if showExited is set.
	started    time.Time
	showExited bool
	// seen holds, for each pane, the Since of the last state that the person has acted on here.
	seen map[string]time.Time

	// selected is a pane's id. shown is when it, its state or the question in view last changed.
	selected string
	shown    time.Time
	// first is the topmost row in view.
	first int
}

func (l *list) rankOf(pane api.Pane) rank {
	switch pane.State {
	case sidecar.Blocked:
		return blocked
	case sidecar.Working:
		return working
	case sidecar.Starting:
		return starting
	case sidecar.Exited:
		if pane.SetUpFailed && !pane.Stopped && !pane.Since.Before(l.started) {
			return failed
		}
		return exited
	case sidecar.Idle:
		if pane.Outcome == sidecar.Failed || pane.Outcome == sidecar.Unfinished || pane.TaskRefused {
			return failed
		}
		if pane.Unseen && !l.seen[pane.ID].Equal(pane.Since) {
			return done
		}
		return idle
	default: // A program that has left a shell's pane may have ended a turn first.
		switch {
		case !pane.Unseen || l.seen[pane.ID].Equal(pane.Since):
			return running
		case pane.Outcome == sidecar.Failed || pane.Outcome == sidecar.Unfinished:
			return failed
		default:
			return done
		}
	}
}

// arrange builds the rows. The selected pane keeps its row for as long as it exists, so that no event can
// redirect the next key to another pane.
func (m *model) arrange() {
	m.rows, m.counts = m.rows[:0], [ranks]int{}
	for _, pane := range m.panes {
		r := row{pane, m.rankOf(pane)}
		m.counts[r.rank]++
		if pane.ID == m.selected || m.wanted(r) {
			m.rows = append(m.rows, r)
		}
	}
	slices.SortFunc(m.rows, func(a, b row) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		// Of the panes that need the person, the oldest is first. Of the others, the newest is.
		age := a.Since.Compare(b.Since)
		if a.rank > done {
			age = -age
		}
		return cmp.Or(age, cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
	if m.selected == "" && len(m.rows) > 0 {
		m.selected = m.rows[0].ID
	}
}

func (m *model) wanted(r row) bool {
	if r.rank == exited && !m.showExited && r.Since.Before(m.started) {
		return false
	}
	if m.filter == "" {
		return true
	}
	text := strings.ToLower(strings.Join([]string{
		r.ID, r.Name, r.Profile, r.Command, looks[r.rank].word, r.Standing(), m.Folder(r.Pane), branchOf(r.Pane),
		r.Prompt, r.Question, r.SetUpStanding(),
	}, "\n"))
	for word := range strings.FieldsSeq(strings.ToLower(m.filter)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// refilter is arrange for when the person has changed the filter. The selection moves if its pane no longer matches.
func (m *model) refilter() {
	if pane, ok := m.current(); !ok || !m.wanted(row{pane, m.rankOf(pane)}) {
		m.selected = ""
	}
	m.arrange()
}

// current returns the selected pane. There is none once it was removed.
func (l *list) current() (api.Pane, bool) {
	pane, ok := l.panes[l.selected]
	return pane, ok
}

// index returns the selected row's place, or -1.
func (l *list) index() int {
	return slices.IndexFunc(l.rows, func(r row) bool { return r.ID == l.selected })
}

func (m *model) move(by int) {
	if len(m.rows) > 0 {
		m.selected = m.rows[min(max(m.index()+by, 0), len(m.rows)-1)].ID
		m.arrange()
	}
}

// next selects the next pane that needs the person.
func (m *model) next() {
	needsPerson := func(i int) bool { return i < len(m.rows) && m.rows[i].rank <= done }
	switch {
	case !needsPerson(0):
		m.say("No agent is waiting for you.")
	case needsPerson(m.index() + 1):
		m.move(1)
	default:
		m.move(-len(m.rows))
	}
}

// label names a pane in a row and in a sentence.
func label(pane api.Pane) string { return pane.ID + " " + nameOf(pane) }

func nameOf(pane api.Pane) string { return cmp.Or(pane.Name, pane.Profile, pane.Command) }

func styleOf(t ui.Theme, r rank) ui.Style {
	if r == blocked {
		return ui.Bold.And(t.Alarm)
	}
	return cmp.Or([ranks]ui.Style{failed: t.Bad, done: t.Good, working: t.Accent, starting: t.Accent}[r], t.Muted)
}
