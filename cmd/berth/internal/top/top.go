// Package top is the dashboard of "berth top".
//
// Keys act on the selected pane. The selection is stored as an id, and only a key press changes it. A
// confirmation is a dialog that remembers the pane as it was shown, and becomes stale when the pane changes.
package top

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// Options is what the dashboard works with.
type Options struct {
	Client *api.Client
	// Origin is this command, for the launches that it asks for.
	Origin api.Origin
	// Berth is the path of the binary, which is run to attach, to review and to browse.
	Berth string
	// Selected is the id of the pane to start on, or "" for the first.
	Selected string
	// InTmux lets the dashboard jump to a tmux pane, and Popup has it quit then.
	InTmux, Popup bool
	// Folder returns a pane's folder as the person would write it.
	Folder func(api.Pane) string
	// DescribeTrust returns what a project asks for, and the question whether to allow it.
	DescribeTrust func([]sidecar.TrustRequest) string
}

// Run shows the dashboard on this process's terminal, until the person quits.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, options)
	go follow(ctx, options.Client, m.snapshots, m.receiveAlerts)
	first := <-m.snapshots
	if first.lost != nil {
		return first.lost
	}
	if _, listed := first.panes[m.selected]; !listed {
		m.selected = "" // Such as a tmux pane in which berth runs nothing.
	}
	m.take(first)
	go keepCounted(ctx, options)
	return ui.Run(m)
}

type model struct {
	Options
	ctx           context.Context
	clock         func() time.Time
	width, height int
	theme         ui.Theme

	snapshots latest[snapshot]
	list
	detail
	meters meters

	alerts chan alert
	// focused is set while the terminal reports that its window has the focus.
	focused bool

	// An input gets the keys, or else a dialog does, or else the list.
	dialog *dialog
	input  *ui.Input

	note note
	// drafts holds what was typed for the panes, and not delivered.
	drafts map[draft]string
	// draftNew is the same for a new agent. awaited is the pane of one that is to be selected once it is listed.
	draftNew newAgent
	awaited  string
	// presses counts the keys so far.
	presses int
	// calls counts the calls under way. Quitting waits for them.
	calls    int
	quitting bool
}

func newModel(ctx context.Context, options Options) *model {
	m := &model{
		Options: options, ctx: ctx, clock: time.Now, theme: ui.AnyBackground, snapshots: make(latest[snapshot], 1),
		list: list{
			selected: options.Selected, started: time.Now(), shown: time.Now(), seen: map[string]time.Time{},
		},
		drafts: map[draft]string{}, meters: meters{readings: map[string]reading{}},
		alerts: make(chan alert, alertBacklog),
	}
	m.question = fetched[asked]{read: m.readQuestion, interval: questionInterval}
	m.lastAnswer = fetched[said]{read: m.readLastAnswer}
	m.queue = fetched[waiting]{read: m.readQueue, interval: queueInterval}
	return m
}

// A step is a message from background work: a function that updates the model.
type step func() tea.Cmd

// then returns a step that starts no further work.
func then(do func()) step {
	return func() tea.Cmd {
		do()
		return nil
	}
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, m.listen(), m.awaitAlert(), m.tick())
}

// tick redraws the ages, and keeps the usage fresh.
func (m *model) tick() tea.Cmd {
	return tea.Batch(m.readUsage(), tea.Every(time.Second, func(time.Time) tea.Msg { return step(m.tick) }))
}

func (m *model) listen() tea.Cmd {
	return func() tea.Msg {
		next := <-m.snapshots
		return step(func() tea.Cmd {
			m.take(next)
			return m.listen()
		})
	}
}

func (m *model) take(next snapshot) {
	m.snapshot = next
	m.arrange()
	m.selectAwaited()
	if m.dialog != nil {
		m.dialog.check(next)
	}
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var work tea.Cmd
	was, _ := m.current()
	wasAsked := m.questionInView()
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
	case tea.FocusMsg:
		m.focused = true
	case tea.BlurMsg:
		m.focused = false
	case tea.BackgroundColorMsg:
		m.theme = ui.ThemeOn(message.IsDark())
	}
	work = tea.Batch(work, m.followSelected())
	if now, _ := m.current(); !sameState(was, now) || m.questionInView() != wasAsked {
		m.shown = m.clock()
	}
	if m.dialog != nil && m.dialog.update != nil {
		work = tea.Batch(work, m.dialog.update())
	}
	return m, work
}
