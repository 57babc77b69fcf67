package browse

import (
	"io"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/supervisor/api"
)

// An Editor takes the person through an edit of a file, with the terminal to itself. It returns a few words on how
// that ended.
type Editor func(api.FileAt) (note string, _ error)

// writable says whether the settings allow writes to the target.
type writable bool

func (b *browser) askWritable() tea.Msg {
	targets, _ := b.client.FileTargets(b.ctx, b.start.Origin) // The listing fails too, and says why.
	return writable(slices.ContainsFunc(targets, func(t api.FileTarget) bool {
		return t.Name == b.start.Target && t.Writable
	}))
}

// edited is the end of an edit.
type edited struct{ notice string }

// edit edits the file in the viewer, or the one under the cursor.
func (b *browser) edit() tea.Cmd {
	var path string
	if current, ok := b.list.current(); b.inViewer {
		path = b.file.asked
	} else if ok && current.kind != api.TypeFolder {
		path = current.path
	}
	if path == "" {
		b.notice = "choose a file to edit it"
		return nil
	}
	var note string
	run := inTerminal(func() (err error) {
		note, err = b.editor(b.at(path))
		return err
	})
	return tea.Exec(run, func(err error) tea.Msg {
		if err != nil {
			note = err.Error()
		}
		return edited{note}
	})
}

func (b *browser) showEdited(end edited) tea.Cmd {
	b.notice = end.notice
	return b.reload()
}

// inTerminal is a [tea.ExecCommand] that runs in this process, on its own standard streams.
type inTerminal func() error

func (run inTerminal) Run() error      { return run() }
func (inTerminal) SetStdin(io.Reader)  {}
func (inTerminal) SetStdout(io.Writer) {}
func (inTerminal) SetStderr(io.Writer) {}
