package codex

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// longestPrompt is a fourth of what Codex takes, in characters.
	longestPrompt = 256 << 10
	// drawLag is how far Codex's screen may be behind a key.
	drawLag = 300 * time.Millisecond
	// acceptInterval is the time between two looks at the transcript. No hook fires when a prompt gets there.
	acceptInterval = 10 * time.Millisecond
)

// inputBox describes Codex's box. A delivery ends at the prompt's hook or, with
// hooks turned off, at the report that Codex is working.
func (t *tui) inputBox() typist.Box {
	return typist.Box{
		State:          readBox,
		SubmitKey:      t.config.submitKey,
		Paste:          pastes,
		ShowTimeout:    40 * time.Second,
		ConfirmTimeout: 40 * time.Second, // That includes a sign-in to the services.
		MakeReady:      t.awaitBox,
		BeforeSubmit:   func(string) bool { return t.config.hooked() },
		PressSubmit:    func(ctx context.Context, _ *typist.Delivery) error { return t.enterIfUnsent(ctx) },
		PressAgain:     t.enterIfUnsent,
	}
}

func (*tui) PreparePrompt(text string) (agent.Prompt, error) {
	p, err := agent.InputBox{Longest: longestPrompt, TrimsStart: true}.Prompt(text)
	if strings.HasPrefix(p.Text, "!") { // An older Codex runs it in a shell, unasked, even after a space.
		p = p.AsText()
	}
	return p, err
}

// Erase is [agent.Driver.Erase]. Whatever hides the box would get the keys, so the text then stays as a draft.
func (t *tui) Erase(ctx context.Context, left agent.FailedPrompt) {
	if agent.Look(t.Terminal, readBox) != draft.Hidden {
		t.erase(ctx, left.Text)
	}
}

// erase takes a pasted text out of a box. A longer paste is one placeholder.
func (t *tui) erase(ctx context.Context, text string) {
	const longestShown, added = 1000, 4
	t.Backspace(ctx, min(len(text), longestShown)+added)
}

// pastes returns the input that puts exactly the text in Codex's box. The space
// ahead keeps a "/" from opening a command, and the one behind keeps
// Enter from finishing a completion. A paste that is the path of an image would
// be attached, so the last character goes apart.
func pastes(text string) ([]byte, error) {
	_, last := utf8.DecodeLastRuneInString(text)
	start, end := text[:len(text)-last], text[len(text)-last:]
	return slices.Concat(draft.Paste(" "), draft.Paste(start), draft.Paste(end+" ")), nil
}

// BeforeKey is [agent.Driver.BeforeKey]. Codex takes an Enter within 120 ms of quick
// typing for a line break. That counts from when it reads the text, so the wait
// is for the text to show.
func (t *tui) BeforeKey(ctx context.Context, name string) {
	if strings.EqualFold(name, "Enter") && time.Since(t.Terminal.LastKey()) < typist.BoxTimeout {
		agent.Sees(ctx, t.Terminal, typist.BoxTimeout, func(s *screen.Screen) bool {
			return readBox(s) != draft.Empty
		})
		time.Sleep(drawLag)
	}
}

// enterIfUnsent submits the text while it sits in the box of an idle Codex,
// which ignores that key while it opens a conversation, as after /new.
func (t *tui) enterIfUnsent(ctx context.Context) error {
	seen := agent.Look(t.Terminal, readBox)
	t.mu.Lock()
	idle := t.state == wire.Idle
	t.mu.Unlock()
	if !idle || seen != draft.Filled {
		return nil
	}
	return agent.Press(ctx, t.Terminal, t.config.submitKey())
}

// awaitBox makes sure that the input box is there and empty.
func (t *tui) awaitBox(ctx context.Context) error {
	t.mu.Lock()
	began := t.began
	t.mu.Unlock()
	t.AwaitDrawn(ctx, began, drawLag)
	return t.AwaitEmpty(ctx)
}

// awaitAcceptance waits for the prompt to reach the transcript, which it does
// once the person's own hooks have let it pass.
func (t *tui) awaitAcceptance(ctx context.Context, running *turn) error {
	ctx, stop := context.WithTimeout(ctx, typist.AcceptTimeout)
	defer stop()
	for unread := running.written; unread.Path != "" && ctx.Err() == nil; time.Sleep(acceptInterval) {
		for line, err := range unread.Scan() {
			if err != nil || !line.Finished() {
				break // Codex creates the file with the first prompt.
			}
			unread.From = line.To
			r := recordOf(line)
			if r.isPrompt() {
				t.noteSaved()
				return nil
			}
			if r.isEvent("task_complete") && r.task() == running.id {
				return typist.ErrRefusedByHook
			}
		}
	}
	return nil
}

var draftBox = draft.Box{
	State:           readBox,
	RedrawsOnResize: true,
	Tab:             " ",
	Folds: draft.Folds{
		Placeholder: `\[Pasted Content (\d+) chars\](?: #\d+)?`,
		Holds: func(match []string, paste string) bool {
			return match[1] == strconv.Itoa(utf8.RuneCountInString(paste))
		},
	},
	// A paste that is the path of an image would be attached, so its ending goes apart.
	Inline: func(text string) (input []byte) {
		imageEnding := regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|bmp)['"]?\s*$`)
		for _, piece := range draft.Pieces(text) {
			if end := imageEnding.FindStringIndex(piece); end != nil {
				input = append(input, draft.Paste(piece[:end[0]+1])...)
				piece = piece[end[0]+1:]
			}
			input = append(input, draft.Paste(piece)...)
		}
		return input
	},
}
