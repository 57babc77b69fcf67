// Package review is the screen of "berth review".
//
// The diff changes only when the person asks for that, so a key always acts on what they see. The comments live in
// the pane's folder, where several reviews may change them at once.
package review

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/patch"
	"github.com/berth/berth/supervisor/api"
)

// pollInterval spaces the looks at the pane and at the stored comments, and the saves of one that is being typed.
const pollInterval = time.Second

// Options is what a review works with.
type Options struct {
	Client *api.Client
	Origin api.Origin
	Pane   api.Pane
	// Folder is the pane's folder in berth's state.
	Folder string
	// OnlyNew asks for what is new since the last review.
	OnlyNew bool
}

// A Result counts the comments that a review has sent, and those that it leaves unsent.
type Result struct{ Sent, Unsent int }

// Run shows a review on this process's terminal until the person quits.
func Run(ctx context.Context, options Options) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, options)
	first, err := m.read(options.OnlyNew)
	if err != nil {
		return Result{}, err
	}
	if _, err := os.Stat(options.Folder); err != nil {
		return Result{}, fmt.Errorf("cannot keep comments on %s here; run this outside any pane: %w", m.Pane.ID, err)
	}
	m.notes, err = m.store.notes()
	if err != nil {
		return Result{}, err
	}
	m.take(first)
	err = ui.Run(m)
	if m.editor != nil { // A signal has ended the review.
		err = cmp.Or(err, m.saveTyped(m.editor.Text))
	}
	if err == nil && m.finished {
		err = m.store.markReviewed(m.changes.Whole)
	}
	return Result{m.sent, len(m.notes.Comments)}, err
}

type model struct {
	Options
	ctx    context.Context
	store  store
	sender sender

	width, height, bodyHeight int
	palette                   palette
	dark                      *bool
	profile                   colorprofile.Profile

	changes sidecar.ReviewChanges
	// since is the time of the last review, while only what is new since then is shown.
	since time.Time
	// outdated is set once the agent has ended a turn after the changes were read.
	outdated bool
	page
	notes notes
	// inList is set while the keys move in the list of files.
	inList bool
	// sought is the last search, or nil.
	sought *regexp.Regexp

	// At most one of these is open, and gets the keys. help is how far the help is scrolled.
	editor   *editor
	input    *ui.Input
	question question
	help     *int

	note note
	// takeBack has what the key u does, the latest last.
	takeBack []func() tea.Cmd
	// loading counts the reads under way, and changing the reverts and resumes.
	loading, changing int
	// awaitingIdle is set while the comments wait for the agent, and then cancelSend while they are delivered.
	awaitingIdle bool
	cancelSend   context.CancelFunc
	// sent counts the comments that this review has delivered.
	sent int
	// finished is set if the person has quit in the way that counts the changes as reviewed.
	quitting, finished bool
}

func newModel(ctx context.Context, options Options) *model {
	m := &model{Options: options, ctx: ctx, store: store(options.Folder), palette: paletteFor(nil, colorprofile.ANSI)}
	m.sender = sender{store: m.store, agent: options.Client, pane: options.Pane.ID, from: options.Origin}
	return m
}

// A step is a message from background work: a function that updates the model.
type step func() tea.Cmd

// A reading is the changes at one moment. since is as in [model].
type reading struct {
	changes  sidecar.ReviewChanges
	files    []*file
	askedNew bool
	since    time.Time
}

// read may run in the background, so it uses only fields that never change.
func (m *model) read(onlyNew bool) (r reading, err error) {
	var last reviewed
	if onlyNew {
		last, err = m.store.lastReview()
		if err != nil {
			return r, err
		}
	}
	r.askedNew, r.since = onlyNew, last.Time
	r.changes, err = m.Client.Review(m.ctx, m.sender.pane, api.Review{Origin: m.Origin, Reviewed: last.Patch})
	if err != nil {
		return r, err
	}
	text := r.changes.Whole
	if !r.since.IsZero() {
		text = r.changes.New
	}
	parsed, err := patch.Parse(string(text))
	for _, each := range parsed {
		r.files = append(r.files, newFile(each))
	}
	return r, err
}

func (m *model) take(r reading) {
	m.changes, m.since, m.outdated, m.question = r.changes, r.since, false, question{}
	if r.askedNew && r.since.IsZero() {
		m.say("There is no earlier review, so this is everything.")
	}
	var omitted []string
	for _, o := range r.changes.Omitted {
		omitted = append(omitted, fmt.Sprintf("Not shown: %s, which %s.", o.Path, o.Reason))
	}
	m.show(r.files, omitted)
	m.inList = m.inList && len(m.files) > 0
	m.arrange()
}

func (m *model) reload(onlyNew bool) tea.Cmd {
	m.loading++
	return func() tea.Msg {
		r, err := m.read(onlyNew)
		return step(func() tea.Cmd {
			m.loading--
			if err != nil {
				m.fail(err)
			} else {
				m.take(r)
			}
			return nil
		})
	}
}

// arrange lays the page out, without the comment that is being typed.
func (m *model) arrange() {
	if m.width == 0 { // The terminal has not told its size yet.
		return
	}
	m.layOut(slices.DeleteFunc(slices.Clone(m.notes.Comments), func(c comment) bool {
		return m.editor != nil && c.ID == m.editor.stored.ID
	}), m.width-m.listWidth())
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, m.poll(), tea.Sequence(m.settle(), m.watchPane()))
}

// poll saves what is being typed, and shows what other reviews have done to the comments.
func (m *model) poll() tea.Cmd {
	return tea.Tick(pollInterval, func(time.Time) tea.Msg {
		return step(func() tea.Cmd {
			if m.editor != nil {
				m.report(m.saveTyped(m.editor.Text))
			}
			m.refreshNotes()
			return m.poll()
		})
	})
}

func (m *model) refreshNotes() {
	if now, err := m.store.notes(); err == nil && !reflect.DeepEqual(now, m.notes) {
		m.notes = now
		m.arrange()
	}
}

// watchPane keeps the pane's state fresh.
func (m *model) watchPane() tea.Cmd {
	return tea.Tick(pollInterval, func(time.Time) tea.Msg {
		pane, err := m.Client.Pane(m.ctx, m.sender.pane)
		return step(func() tea.Cmd {
			var work tea.Cmd
			if err == nil {
				work = m.follow(pane)
			} else if m.awaitingIdle { // Otherwise a key that needs the pane meets the same fault, and reports it.
				m.failToSend(err)
			}
			return tea.Batch(work, tea.Sequence(m.settle(), m.watchPane()))
		})
	})
}

// follow takes the pane's present state.
func (m *model) follow(pane api.Pane) tea.Cmd {
	if pane.Since.Before(m.Pane.Since) && pane.State == sidecar.Exited { // It was read before a resume.
		return nil
	}
	endedTurn := pane.State == sidecar.Idle && pane.Outcome != "" && !pane.Since.Equal(m.Pane.Since)
	m.Pane, m.outdated = pane, m.outdated || endedTurn
	return m.sendIfDue()
}

// report shows an error, and reports whether there was none.
func (m *model) report(err error) bool {
	if err != nil {
		m.fail(err)
	}
	return err == nil
}

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var work tea.Cmd
	switch message := message.(type) {
	case step:
		work = message()
	case tea.KeyPressMsg:
		work = m.press(message)
	case tea.PasteMsg:
		if m.editor != nil {
			m.report(m.editor.insert(message.Content))
		} else if m.input != nil {
			m.input.Insert(message.Content)
		}
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
		m.arrange()
	case tea.BackgroundColorMsg:
		m.dark = new(message.IsDark())
	case tea.ColorProfileMsg:
		m.profile = message.Profile
	}
	m.palette = paletteFor(m.dark, m.profile)
	if m.quitting && m.cancelSend == nil && m.changing == 0 {
		return m, tea.Quit
	}
	return m, work
}
