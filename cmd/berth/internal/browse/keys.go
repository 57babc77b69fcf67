package browse

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// scrollColumns is how many columns one key scrolls.
const scrollColumns = 16

func (b *browser) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	b.notice = ""
	switch {
	case name == "ctrl+c" && b.input == nil:
		return tea.Quit
	case name == "ctrl+z" && ui.UnderJobControl():
		return tea.Suspend
	case b.waiting && name == "esc" && len(b.roots) > 0:
		b.asked, b.waiting, b.typedAhead = b.asked+1, false, nil
		return nil
	case b.waiting && name != "esc" && (name != "q" || len(b.typedAhead) > 0):
		b.typedAhead = append(b.typedAhead, key)
		return nil
	case b.input != nil:
		work, closed := b.input.Press(key)
		if closed {
			b.input = nil
		}
		return work
	case name == "q", name == "esc" && !b.inViewer && !b.list.showsNamed:
		return tea.Quit
	case name == "r":
		return b.reload()
	case len(b.roots) == 0:
		return nil
	}
	switch name {
	case "tab", "shift+tab":
		b.inViewer = !b.inViewer && b.file != nil
	case "a":
		return b.toggleNamed()
	case "e":
		return b.edit()
	case "o":
		b.askFor("open", b.open)
	case "/", "n", "N":
		b.search(name)
	default:
		down, _ := ui.Motion(name, b.rows())
		if !b.inViewer {
			return b.pressInList(name, down)
		}
		b.pressInViewer(name, down)
	}
	return nil
}

// replayTypedAhead presses the keys that were typed ahead, up to one that has to wait.
func (b *browser) replayTypedAhead() tea.Cmd {
	var work []tea.Cmd
	for len(b.typedAhead) > 0 && !b.waiting {
		key := b.typedAhead[0]
		b.typedAhead = b.typedAhead[1:]
		b.clampScroll()
		work = append(work, b.press(key))
	}
	return tea.Batch(work...)
}

// askFor has the person type a line.
func (b *browser) askFor(label string, enter func(text string) tea.Cmd) {
	b.input = ui.NewInput(label, "", func(text string, entered bool) tea.Cmd {
		if !entered {
			return nil
		}
		return enter(strings.TrimRight(text, "\n"))
	})
}

func (b *browser) pressInList(key string, down int) tea.Cmd {
	current, ok := b.list.current()
	switch key {
	case "enter", "right", "l":
		if ok {
			return b.choose(current)
		}
	case "left", "h", "backspace", "esc":
		if b.list.showsNamed {
			return b.toggleNamed()
		}
		if ok && b.list.items[0].label == parentLabel {
			return b.choose(b.list.items[0])
		}
	}
	b.list.cursor += down
	return nil
}

func (b *browser) choose(it item) tea.Cmd {
	switch {
	case it.path == "":
		b.showList(b.rootList())
		return nil
	case it.kind == api.TypeFolder:
		return b.openFolder(it.path)
	}
	return b.open(it.path)
}

func (b *browser) showList(l list) {
	b.list.show(l)
	b.inViewer = false
}

func (b *browser) toggleNamed() tea.Cmd {
	if b.list.showsNamed {
		return b.openFolder(b.lastDir)
	}
	b.lastDir = b.list.dir
	b.showList(b.namedList())
	return b.askNamed
}

func (b *browser) pressInViewer(key string, down int) {
	switch key {
	case "right", "l":
		if b.file.overflows(b.rows(), b.viewerWidth()) {
			b.file.left += scrollColumns
		}
	case "left", "h":
		b.inViewer, b.file.left = b.file.left > 0, max(b.file.left-scrollColumns, 0)
	case "esc", "backspace":
		b.inViewer = false
	}
	b.file.top += down
}

func (b *browser) search(key string) {
	next := func(direction int) {
		b.inViewer, b.notice = true, b.file.next(direction, b.rows(), b.viewerWidth())
	}
	switch {
	case b.file == nil:
		b.notice = "open a file to search it"
	case key == "n":
		next(1)
	case key == "N":
		next(-1)
	default:
		b.askFor("search", func(text string) tea.Cmd {
			b.file.setQuery(text)
			if text != "" {
				next(1)
			}
			return nil
		})
	}
}
