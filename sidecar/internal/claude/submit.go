package claude

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// drawLag is how far Claude's screen may be behind a key or a report.
const drawLag = 300 * time.Millisecond

// inputBox describes Claude's box. A delivery ends at the prompt's hook. With hooks
// turned off it ends at the report that Claude is working, or once the box is empty.
func (t *tui) inputBox() typist.Box {
	return typist.Box{
		State:          draftBox.State,
		SubmitKey:      func() string { return t.store.keyFor(submitAction) },
		Paste:          t.inputFor,
		ShowTimeout:    30 * time.Second,
		ConfirmTimeout: 30 * time.Second,
		MinCols:        30,
		MinRows:        8,
		MakeReady:      t.clearBox,
		HasText:        hasText,
		Blocked:        t.blocked,
		BeforeSubmit:   t.beforeSubmit,
		Taken:          t.taken,
	}
}

// awaitAcceptance waits until the person's own hooks have accepted or refused the prompt. It polls the transcript,
// which alone shows that. A turn that is still running after the timeout has surely begun.
func (t *tui) awaitAcceptance(ctx context.Context) error {
	ctx, stop := context.WithTimeout(ctx, typist.AcceptTimeout)
	defer stop()
	for over := time.Now(); !t.accepted() && ctx.Err() == nil; time.Sleep(jsonl.PollInterval) {
		t.mu.Lock()
		inTurn := t.inTurn
		t.mu.Unlock()
		if inTurn {
			over = time.Now()
		} else if time.Since(over) > drawLag {
			return typist.ErrRefusedByHook
		}
	}
	return nil
}

func hasText(s *screen.Screen) bool {
	box, found := readBox(s)
	return found && !box.atStart
}

func (t *tui) beforeSubmit(text string) (hooked bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.delivered, t.submittedAt = text, time.Now()
	return t.firing()
}

// taken ends a delivery whose text has left the box, if no hook will confirm it.
func (t *tui) taken(d *typist.Delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !d.Ended() && !t.firing() {
		t.beginTurn()
		t.expectReport(silenceAfterPrompt, "done")
		if t.report.State == "blocked" { // The turn has already come to a question.
			t.takeReport(t.report)
		}
		d.End(nil)
	}
}

// submitted is the last check of a prompt. The hook shows it as the model would get it, and can still refuse it.
func (t *tui) submitted(prompt string, refusal error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.Pending()
	t.hookedAt = time.Now()
	t.notifyChanged()
	switch {
	case d == nil && t.terminal.LastKey().IsZero():
		t.delivered = prompt // It came on the command line, so it is no draft of the person's.
	case d == nil:
		t.delivered = ""
	case refusal == nil && d.Check(prompt) != nil:
		refusal = d.Check(prompt)
		if !t.inTurn { // The pane has begun a turn, and no report will end it.
			t.pane.EndTurn(wire.Turn{Outcome: wire.Failed, Answer: refusal.Error()})
		}
	}
	if refusal == nil && !t.inTurn {
		t.beginTurn()
		t.expectReport(silenceAfterPrompt, "idle")
	}
	if refusal != nil {
		d.End(refusal)
	} else {
		d.EndWith(t.awaitAcceptance)
	}
	return refusal
}

const (
	// longestPrompt is what Claude's input box takes in a few seconds.
	longestPrompt = 64 << 10
	// longestPaste keeps a paste from reaching the model as an attachment.
	longestPaste = 400
	// foldingRows is the height up to which that also happens to a paste with one line break.
	foldingRows = 10
)

func (*tui) PreparePrompt(text string) (agent.Prompt, error) {
	p, err := agent.InputBox{Longest: longestPrompt, Tab: tabAsTyped}.Prompt(text)
	if err != nil {
		return p, err
	}
	p.Change(norm.NFC.String(p.Text), "accents were joined to their letters, as the agent's input box does")
	trimmed := strings.TrimSpace(p.Text)
	first := strings.Fields(trimmed)[0]
	switch {
	case p.Text[0] == '!':
		p.Change(" "+p.Text, `a space was put before the "!", which would otherwise run a command`)
	case first[0] == '/' && !strings.Contains(first[1:], "/"), // No command's name has a second slash.
		slices.Contains([]string{"exit", "quit", ":q", ":q!", ":wq", ":wq!"}, trimmed):
		p = p.AsText()
	}
	return p, agent.CheckRunes(p.Text, isDropped)
}

// tabAsTyped is what Claude makes of a tab in a paste.
const tabAsTyped = "    "

// isDropped reports an invisible character that Claude takes out of a paste.
func isDropped(r rune) bool {
	joinsLetters, spellsFlag := r == '\u200c' || r == '\u200d', r >= '\U000E0020'
	return unicode.Is(unicode.Cf, r) && !joinsLetters && !spellsFlag &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// inputFor returns the input for a prompt. The last space, which Claude trims, keeps
// Enter from finishing a completion or a backslash.
func (t *tui) inputFor(text string) ([]byte, error) {
	var rows int
	t.terminal.Read(func(s *screen.Screen) { _, rows = s.Size() })
	if rows > foldingRows || !strings.Contains(text, "\n") {
		return append(pastesOf(text), pastesOf(" ")...), nil
	}
	newline := agent.Encode(t.terminal, t.store.keyFor(newlineAction))
	if newline == nil {
		return nil, fmt.Errorf("in a pane of %d rows a text of several lines needs a key for %s; "+
			"bind one, or make the pane larger", rows, newlineAction.name)
	}
	var lines [][]byte
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, pastesOf(line))
	}
	return append(bytes.Join(lines, newline), pastesOf(" ")...), nil
}

// pastesOf returns the input that puts exactly the text in Claude's box. Claude
// wraps a paste of several lines, and attaches one that names an image, so each
// line is pasted alone and the endings of images are split off.
func pastesOf(text string) []byte {
	var input []byte
	start := 0
	for i := range text {
		if i > start &&
			(text[i-1] == '\n' || i-start >= longestPaste || text[i-1] == '.' && startsWithImageType(text[i:])) {
			input = append(input, draft.Paste(text[start:i])...)
			start = i
		}
	}
	if text != "" { // An empty paste has Claude look for an image on the clipboard.
		input = append(input, draft.Paste(text[start:])...)
	}
	return input
}

func startsWithImageType(text string) bool {
	return slices.ContainsFunc([]string{"png", "jpg", "jpeg", "gif", "webp"}, func(ending string) bool {
		return len(text) >= len(ending) && strings.EqualFold(text[:len(ending)], ending)
	})
}
