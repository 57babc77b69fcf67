package opencode

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/wire"
)

// draftTimeout is how long the plugin has to read or write the input box.
const draftTimeout = 20 * time.Second

// boxContent is the input box as the plugin reports it.
type boxContent struct {
	Text  string `json:"text"`
	Shell bool   `json:"shell"`
}

var folds = draft.Folds{
	Placeholder: regexp.MustCompile(`\[Pasted ~(\d+) lines\]`),
	Holds: func(match []string, paste string) bool {
		return match[1] == strconv.Itoa(strings.Count(strings.TrimSpace(paste), "\n")+1)
	},
}

// ReadDraft implements [draft.Driver].
func (d *driver) ReadDraft(ctx context.Context, c *console.Console) (wire.Draft, error) {
	if err := d.giveWithin(ctx, order{Verb: "readDraft"}); err != nil {
		return wire.Draft{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if draft.HasImage(d.box.Text) {
		return wire.Draft{}, draft.ErrImage
	}
	found := folds.Unfold(d.box.Text, c.Pastes())
	for i, part := range found.Parts {
		if part.Folded { // OpenCode keeps a folded paste without the white space at its ends.
			found.Parts[i].Text = strings.TrimSpace(part.Text)
		}
	}
	found.Shell = d.box.Shell && !found.Empty()
	return found, nil
}

// WriteDraft implements [draft.Driver].
func (d *driver) WriteDraft(ctx context.Context, c *console.Console, written wire.Draft) error {
	if written.Empty() {
		return nil
	}
	text, key := written.Text(), ""
	if written.Shell {
		text, key = text[1:], "!"
	}
	// Even with no key, this tells the console that the box has text of the person's.
	if err := c.TypeForPerson(ctx, []byte(key)); err != nil {
		return err
	}
	return d.giveWithin(ctx, order{Verb: "writeDraft", Text: text, Shell: written.Shell})
}

// giveWithin is give for an order that a move must not wait for without end.
func (d *driver) giveWithin(ctx context.Context, o order) error {
	ctx, stop := context.WithTimeoutCause(ctx, draftTimeout, errors.New("the agent does not respond"))
	defer stop()
	done := make(chan error, 1)
	go func() { done <- d.give(ctx, o) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *driver) noteBox(box boxContent) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.box = box
}
