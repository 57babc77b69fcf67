// Package browse is "berth files browse": a listing beside a viewer. It reads only
// through the supervisor, and leaves an edit to its caller.
package browse

import (
	"context"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

type browser struct {
	ctx    context.Context
	client *api.Client
	start  api.FileAt
	editor Editor
	// writable is set once the target is known to allow writes.
	writable bool

	width, height int
	theme         ui.Theme
	list          list
	// lastDir is where the list of named paths leads back to.
	lastDir string
	// roots is empty until a folder has been listed.
	roots, named []string
	file         *document
	inViewer     bool
	input        *ui.Input
	// notice is shown in the last row until the next key.
	notice string
	// failure is why there is nothing at all to show.
	failure error
	// asked counts the requests to the supervisor. Only the answer to the last one is used.
	asked   int
	waiting bool
	// typedAhead has the keys that came while waiting. They are applied after the answer.
	typedAhead []tea.KeyPressMsg
}

// Run shows a target until the person quits.
func Run(ctx context.Context, client *api.Client, at api.FileAt, editor Editor) error {
	b := &browser{ctx: ctx, client: client, start: at, editor: editor, theme: ui.AnyBackground}
	if err := ui.Run(b); err != nil {
		return err
	}
	return b.failure
}

// An answer is the result of opening a path: a folder, a file, or both.
type answer struct {
	number  int
	listing *api.FileListing
	file    *document
	err     error
	// reloaded is set for a reload, which leaves the focus and the cursor where they are.
	reloaded bool
}

type namedPaths struct {
	paths []string
	err   error
}

func (b *browser) at(path string) api.FileAt {
	at := b.start
	at.Path = path
	return at
}

// ask runs fill in the background, and delivers the answer as a message.
func (b *browser) ask(fill func(*answer) error) tea.Cmd {
	b.asked, b.waiting = b.asked+1, true
	a := answer{number: b.asked}
	return func() tea.Msg {
		a.err = fill(&a)
		return a
	}
}

func (b *browser) listInto(a *answer, path string) error {
	listing, err := b.client.ListFiles(b.ctx, api.FileList{FileAt: b.at(path)})
	if err == nil {
		a.listing = &listing
	}
	return err
}

func (b *browser) readInto(a *answer, path string) error {
	content, err := b.client.ReadFile(b.ctx, api.FileRead{FileAt: b.at(path)})
	if err == nil {
		a.file = newDocument(path, content)
	}
	return err
}

func (b *browser) openFolder(path string) tea.Cmd {
	return b.ask(func(a *answer) error { return b.listInto(a, path) })
}

// open takes a path that may be a file or a folder.
func (b *browser) open(path string) tea.Cmd {
	return b.ask(func(a *answer) error {
		if err := b.readInto(a, path); err != nil {
			return relevantError(err, b.listInto(a, path))
		}
		return nil
	})
}

// relevantError picks the error to show of a path that was both read and listed. It is nil if either worked.
func relevantError(read, list error) error {
	if list == nil || read != nil && strings.HasSuffix(read.Error(), "it is a folder") {
		return list
	}
	return read
}

// begin opens the path from the command line, and for a file also lists its folder. If that fails, it lists the
// first root.
func (b *browser) begin() tea.Cmd {
	return b.ask(func(a *answer) error {
		path := b.start.Path
		err := b.listInto(a, path)
		if err == nil || path == "" {
			return err
		}
		err = relevantError(b.readInto(a, path), err)
		if err != nil || b.listInto(a, filepath.Dir(a.file.path)) != nil {
			_ = b.listInto(a, "")
		}
		return err
	})
}

func (b *browser) askNamed() tea.Msg {
	paths, err := b.client.NamedFiles(b.ctx, b.start)
	return namedPaths{paths, err}
}

// reload asks again for all that is shown.
func (b *browser) reload() tea.Cmd {
	if len(b.roots) == 0 {
		return b.Init()
	}
	dir, file := b.list.dir, b.file
	return tea.Batch(b.askNamed, b.askWritable, b.ask(func(a *answer) (err error) {
		a.reloaded = true
		if dir != "" {
			err = b.listInto(a, dir)
		}
		if file != nil && err == nil {
			err = b.readInto(a, file.asked)
		}
		return err
	}))
}

func (b *browser) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, b.begin(), b.askNamed, b.askWritable)
}

func (b *browser) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		b.width, b.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		cmd = b.press(msg)
	case tea.PasteMsg:
		if b.input != nil {
			b.input.Insert(msg.Content)
		}
	case tea.BackgroundColorMsg:
		b.theme = ui.ThemeOn(msg.IsDark())
	case answer:
		if msg.number == b.asked {
			b.take(msg)
			cmd = b.replayTypedAhead()
		}
	case writable:
		b.writable = bool(msg)
	case edited:
		cmd = b.showEdited(msg)
	case namedPaths:
		b.named = msg.paths
		if msg.err != nil {
			b.notice = msg.err.Error()
		}
		if b.list.showsNamed {
			b.list.show(b.namedList())
		}
	}
	b.clampScroll()
	return b, cmd
}

func (b *browser) clampScroll() {
	b.list.clampScroll(b.rows())
	if b.file != nil {
		b.file.clampScroll(b.rows())
	}
}

func (b *browser) take(a answer) {
	b.waiting, b.failure = false, nil
	if a.listing != nil {
		b.roots = a.listing.Roots
		if len(b.roots) == 0 {
			b.roots = []string{a.listing.Path}
		}
		b.inViewer = b.inViewer && a.listing.Path == b.list.dir
		b.list.show(b.folderList(*a.listing))
	}
	if a.file != nil {
		if b.file != nil && b.file.path == a.file.path {
			a.file.position = b.file.position
		}
		if !a.reloaded {
			b.inViewer = true
			b.list.selectPath(a.file.path)
		}
		b.file = a.file
	}
	switch {
	case a.err == nil:
	case len(b.roots) == 0:
		b.failure, b.typedAhead = a.err, nil
	default:
		b.notice, b.typedAhead = a.err.Error(), nil
	}
}
