package race

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

// readingTime is how long a question must be on the screen before a key can answer it. A key that comes sooner
// was meant for the question before.
const readingTime = 400 * time.Millisecond

// ErrInterrupted occurs when the person presses Ctrl-C in the live view.
var ErrInterrupted = errors.New("interrupted")

// Show runs the race in a live table, in which the person answers the agents' questions. It returns when all agents
// have ended, the person has had enough, or ctx ends. berth is the program that attaches to a pane.
func (r *Race) Show(ctx context.Context, berth string) error {
	defer r.start(ctx)()
	view := &live{race: r, ctx: ctx, berth: berth, entrants: r.snapshot(), width: 80, height: 24}
	if err := ui.Run(view); err != nil {
		return err
	}
	if view.interrupted {
		return ErrInterrupted
	}
	return nil
}

// live is the Bubble Tea model. It draws below the shell's prompt, and leaves nothing there when it ends.
type live struct {
	race          *Race
	ctx           context.Context
	berth         string
	entrants      []*entrant
	width, height int
	// needy is the entrant that the keys act on, as it has been shown since that time.
	needy *entrant
	shown time.Time
	// note is the error of the last key.
	note              error
	over, interrupted bool
}

type (
	refresh struct{}
	keyDone struct{ err error }
)

func (l *live) Init() tea.Cmd { return l.awaitChange }

func (l *live) awaitChange() tea.Msg {
	select {
	case <-l.race.changed:
	case <-l.ctx.Done():
	case <-time.After(readingTime / 2):
	}
	return refresh{}
}

func (l *live) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		l.width, l.height = message.Width, message.Height
	case tea.KeyPressMsg:
		return l, l.press(message.String())
	case keyDone:
		l.note = message.err
	case refresh:
		l.entrants = l.race.snapshot()
		if l.ctx.Err() != nil || isOver(l.entrants, true) {
			return l, l.quit()
		}
		l.choose(0)
		return l, l.awaitChange
	}
	return l, nil
}

func (l *live) quit() tea.Cmd {
	l.over = true
	return tea.Quit
}

// choose keeps the keys on the entrant that they are on while that needs the person, or moves them on by step.
func (l *live) choose(step int) {
	needy := slices.DeleteFunc(slices.Clone(l.entrants), func(e *entrant) bool {
		return e.phase() != asking && (e.phase() != stalled || time.Since(e.moved) < answerTimeout)
	})
	before := l.needy
	l.needy = nil
	if len(needy) == 0 {
		return
	}
	at := slices.IndexFunc(needy, func(e *entrant) bool { return before != nil && e.ID == before.ID })
	if at < 0 || needy[at].phase() == stalled && before.phase() == asking {
		at = slices.IndexFunc(needy, func(e *entrant) bool { return e.phase() == asking })
	}
	l.needy = needy[(max(at, 0)+step)%len(needy)]
	if before == nil || before.ID != l.needy.ID || before.asked.ID != l.needy.asked.ID {
		l.shown = time.Now()
	}
}

// question returns the rows of the needy entrant's question that fit on the screen, and whether those are all.
func (l *live) question() (rows []ui.Line, whole bool) {
	const indent = 4
	theme, asked := ui.AnyBackground, l.needy.asked
	asked.Text = cmp.Or(asked.Text, l.needy.Question)
	rows = ui.Stack(theme.Question(asked, l.width-indent), theme.Options(asked, nil, l.width-indent))
	rows = ui.Hang(ui.Blanks(indent), rows, l.width)
	const otherRows = 7 // The headings, the asker, the keys, a note and the gaps.
	room := max(l.height-len(l.entrants)-otherRows, 0)
	return rows[:min(len(rows), room)], len(rows) <= room && !asked.Truncated
}

// answers returns the pick of each key that answers the needy entrant, and the hints for them.
// Nothing is allowed that the person cannot read whole.
func (l *live) answers() (picks map[string]string, hints []string) {
	if l.needy == nil || l.needy.phase() != asking || l.needy.asked.ID == "" || time.Since(l.shown) < readingTime {
		return nil, nil
	}
	asked := l.needy.asked
	picks = map[string]string{"n": question.WordDeny}
	_, whole := l.question()
	if whole && asked.CanAllow() {
		picks["y"], hints = question.WordAllow, append(hints, "y allow")
	}
	if n := len(asked.Options); whole && !asked.Multiple && n > 0 && n <= 9 {
		for i := range n {
			picks[strconv.Itoa(i+1)] = question.Place(i)
		}
		hints = append(hints, fmt.Sprintf("1-%d pick", n))
	}
	return picks, append(hints, "n deny")
}

func (l *live) press(key string) tea.Cmd {
	l.note = nil
	picks, _ := l.answers()
	switch e := l.needy; {
	case key == "ctrl+c", key == "q":
		l.interrupted = key != "q"
		return l.quit()
	case key == "ctrl+z" && ui.UnderJobControl():
		return tea.Suspend
	case e == nil:
	case key == "tab":
		l.choose(1)
	case key == "enter":
		return l.attach(e)
	case picks[key] != "":
		l.shown = time.Now()
		return func() tea.Msg {
			_, err := l.race.client.Answer(l.ctx, e.ID, api.Answer{ID: e.asked.ID, Picks: []string{picks[key]}})
			return keyDone{err}
		}
	}
	return nil
}

func (l *live) attach(e *entrant) tea.Cmd {
	var stderr strings.Builder
	command := exec.Command(l.berth, "attach", e.ID)
	command.Stderr = &stderr
	return tea.ExecProcess(command, func(err error) tea.Msg {
		if err != nil && stderr.Len() > 0 {
			err = errors.New(strings.TrimPrefix(stderr.String(), "berth: "))
		}
		return keyDone{err}
	})
}

func (l *live) View() tea.View {
	if l.over {
		return tea.NewView("")
	}
	theme, lines := ui.AnyBackground, append(l.table(), nil)
	_, hints := l.answers()
	if e := l.needy; e != nil {
		if e.phase() == asking {
			rows, whole := l.question()
			title := e.Name + " asks:"
			if !whole {
				title = e.Name + " asks more than fits here:"
			}
			lines = append(append(lines, theme.Alarm.Of(title)), rows...)
		} else {
			lines = append(lines, theme.Alarm.Of(fmt.Sprintf("%s does not go on (%s)", e.Name, e.status())))
		}
		lines, hints = append(lines, nil), append(hints, "enter attach", "tab next")
	}
	if l.note != nil {
		lines = append(lines, theme.Bad.Of(l.note.Error()))
	}
	lines = append(lines, theme.Hints(append(hints, "q stop waiting"), l.width))
	for i := range lines {
		lines[i] = lines[i].Shorten(l.width)
	}
	return tea.NewView(ui.Render(lines))
}

// table keeps the order given, so that no row moves.
func (l *live) table() []ui.Line {
	theme := ui.AnyBackground
	lines := make([]ui.Line, len(l.entrants)+1)
	for column, heading := range headings {
		cells := []ui.Line{theme.Muted.Of(heading)}
		for _, e := range l.entrants {
			cells = append(cells, e.cell(column))
		}
		width := slices.MaxFunc(cells, func(a, b ui.Line) int { return a.Width() - b.Width() }).Width()
		if column == resultColumn {
			width = max(width, len("setting up"))
		}
		for i, cell := range cells {
			lines[i] = ui.Join(lines[i], cell.Clip(width+2))
		}
	}
	for i, e := range l.entrants {
		lines[i+1] = ui.Join(lines[i+1], theme.Muted.Of(e.remark()))
	}
	return lines
}

// remark follows an entrant's row: why it has failed, or the last line of its check.
func (e *entrant) remark() string {
	if output := e.output.lines(); len(output) > 0 && !e.succeeded() {
		return output[len(output)-1]
	} else if e.phase() == failed {
		return e.reason()
	}
	return ""
}

func (e *entrant) cell(column int) ui.Line {
	theme, text, phase := ui.AnyBackground, e.row()[column], e.phase()
	switch {
	case column == timeColumn && e.score == nil && phase != failed: // How long it has been in this state.
		return theme.Muted.Of(clock(time.Since(e.moved)))
	case column == checkColumn && e.checked() && e.succeeded():
		return theme.Good.Of(text)
	case column == checkColumn && e.checked(), column == resultColumn && phase == failed:
		return theme.Bad.Of(text)
	case column == resultColumn && phase == asking:
		return theme.Alarm.Of(text)
	default:
		return ui.Plain.Of(text)
	}
}
