// Package top is the dashboard of "berth top".
//
// Keys act on the selected pane, which is held by its id and changes only by a
// key of the person's. Whatever asks for a confirmation is a sheet, which keeps
// the pane as it was shown and lapses when that is no longer true.
package top

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// Options is what the dashboard works with.
type Options struct {
	Client *api.Client
	// Origin is this command, for the launches that it asks for.
	Origin api.Origin
	// Berth is the path of the binary, which is run to attach and to browse.
	Berth string
	// Selected is the id of the pane to start on, or "" for the first.
	Selected string
	// InTmux lets the dashboard jump to a tmux pane, and Popup has it quit then.
	InTmux, Popup bool
	// Folder writes a path as the person would.
	Folder func(string) string
}

// Run shows the dashboard on this process's terminal, until the person quits.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, options)
	go follow(ctx, options.Client, m.rosters)
	first := <-m.rosters
	if first.lost != nil {
		return first.lost
	}
	if _, listed := first.panes[m.selected]; !listed {
		m.selected = "" // Such as a tmux pane in which berth runs nothing.
	}
	m.take(first)

	return ui.Run(m)
}

type model struct {
	Options
	ctx           context.Context
	clock         func() time.Time
	width, height int
	theme         ui.Theme

	rosters latest[roster]
	list
	branches branches
	preview  preview

	// At most one of these has the keys.
	sheet *sheet
	input *ui.Input

	note note
	// drafts holds, by pane, the prompts that were typed and not delivered.
	drafts map[string]string
	// calls counts those under way, which quitting waits for.
	calls    int
	quitting bool
}

func newModel(ctx context.Context, options Options) *model {
	return &model{
		Options: options, ctx: ctx, clock: time.Now, theme: ui.AnyBackground, rosters: newLatest[roster](),
		list:     list{selected: options.Selected, started: time.Now(), shown: time.Now(), seen: map[string]time.Time{}},
		branches: branches{of: map[string]string{}, fresh: map[string]bool{}},
		drafts:   map[string]string{},
	}
}

// A step is the result of work in the background: what it does to the model.
type step func() tea.Cmd

// then makes a message of a function that has no more work to start.
func then(do func()) step {
	return func() tea.Cmd {
		do()
		return nil
	}
}

func (m *model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.listen(), m.tick()) }

// tick redraws the ages.
func (m *model) tick() tea.Cmd {
	return tea.Every(time.Second, func(time.Time) tea.Msg { return step(m.tick) })
}

func (m *model) listen() tea.Cmd {
	return func() tea.Msg {
		next := <-m.rosters
		return step(func() tea.Cmd {
			m.take(next)
			return m.listen()
		})
	}
}

func (m *model) take(next roster) {
	for id, pane := range next.panes {
		if !pane.Since.Equal(m.panes[id].Since) {
			delete(m.branches.fresh, pane.Dir) // A turn may have changed the branch.
		}
	}
	m.roster = next
	m.arrange()
	if m.sheet != nil {
		m.sheet.check(next)
	}
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var work tea.Cmd
	was, _ := m.current()
	switch message := message.(type) {
	case step:
		work = message()
	case tea.KeyPressMsg:
		work = m.press(message)
	case tea.PasteMsg:
		if m.input != nil {
			m.input.Insert(message.Content)
		}
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.BackgroundColorMsg:
		m.theme = ui.ThemeOn(message.IsDark())
	}
	if now, _ := m.current(); !sameMoment(was, now) {
		m.shown = m.clock()
		delete(m.branches.fresh, now.Dir)
	}
	return m, tea.Batch(work, m.watch(), m.readBranches())
}
