package described

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// longestTyped is the most bytes of a prompt, unless the description has a limit.
	longestTyped = 64 << 10
	// longestPaths is the most bytes that are pasted one character at a time.
	longestPaths = 1000
	// showTimeout is how long a paste has to show, and hookTimeout how long its hook has to come and sign in.
	showTimeout = 10 * time.Second
	hookTimeout = 2 * time.Minute
)

// An inputBox reads the agent's input box, and remembers what the screen alone does not tell.
type inputBox struct {
	rules *screenRules
	start rule

	mu sync.Mutex
	// draft is what the box last showed while its cursor was past the start.
	draft string
	// prompt is the last that was submitted, and taken is set once its turn has begun.
	prompt string
	taken  bool
	// interrupted is when berth last pressed a key to interrupt at an empty box.
	interrupted time.Time
}

func newInputBox(d *launchspec.Description, rules *screenRules) *inputBox {
	return &inputBox{rules: rules, start: compile(d.Input.Start)}
}

// state takes a text with the cursor at its start for the agent's suggestion, unless it has been seen as a draft.
func (b *inputBox) state(s *screen.Screen) draft.State {
	state := b.rules.box(s)
	if !b.start.given() || state == draft.Hidden {
		return state
	}
	x, y, _ := s.Cursor()
	rest := strings.NewReplacer(" ", "", "\u200b", "")
	shown := rest.Replace(b.rules.inputBox.FindString(b.rules.text(s)))
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case state == draft.Empty:
		b.draft = ""
	case !b.start.matches(agent.TextOf(s.Row(y)[:x])):
		b.draft = shown
	case shown != b.draft:
		return draft.Empty
	}
	return state
}

// typed returns the prompt that berth has submitted, if no turn has begun since.
func (b *inputBox) typed() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.taken {
		return ""
	}
	return b.prompt
}

// noteTurn is called when a turn begins.
func (b *inputBox) noteTurn(prompt string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draft, b.prompt, b.taken = "", prompt, true
}

// returned reports whether a text in the box can only be one that the agent has put back when berth
// interrupted it. It also returns how many characters that has at most.
func (b *inputBox) returned(lastKey time.Time) (length int, is bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return utf8.RuneCountInString(b.prompt) + 1, b.prompt != "" && lastKey.Equal(b.interrupted)
}

func (h *hookDriver) typistBox() typist.Box {
	box := typist.Box{
		State: h.box.state, Paste: h.paste, ShowTimeout: showTimeout, ConfirmTimeout: hookTimeout,
		SubmitKey:    func() string { return cmp.Or(h.description.Input.Submit, "Enter") },
		MakeReady:    h.makeReady,
		BeforeSubmit: h.beforeSubmit,
		Taken:        h.taken,
		Blocked:      h.inTurn,
	}
	if h.rules.emptyBox.given() { // The first press may only have picked a command from a list of suggestions.
		box.PressAgain = func(ctx context.Context) error {
			if h.Pending() != nil || agent.Look(h.run.Terminal, h.box.state) != draft.Filled {
				return nil
			}
			return press(ctx, h.run.Terminal, box.SubmitKey())
		}
	} else { // Only the hook tells that the text has gone.
		box.MakeReady = func(context.Context) error {
			if agent.Look(h.run.Terminal, h.box.state) == draft.Hidden {
				return typist.ErrNoBox
			}
			return nil
		}
		box.PressSubmit = func(ctx context.Context, d *typist.Delivery) error {
			defer h.taken(d)
			return cmp.Or(wait.Sleep(ctx, keyPause), press(ctx, h.run.Terminal, box.SubmitKey()))
		}
	}
	return box
}

// inTurn reports whether another prompt has begun a turn, as one from the command line may while berth types.
func (h *hookDriver) inTurn() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.turn != nil
}

// PreparePrompt implements [agent.Controls].
func (h *hookDriver) PreparePrompt(text string) (agent.Prompt, error) {
	return preparePrompt(h.description.Input, text)
}

func preparePrompt(input launchspec.DescribedInput, text string) (agent.Prompt, error) {
	box := agent.InputBox{Longest: cmp.Or(input.Longest, longestTyped), Tab: input.Tab, TrimsStart: input.Trims}
	prompt, err := box.Prompt(text)
	bare := strings.TrimSpace(prompt.Text)
	isWord := func(word string) bool { return strings.EqualFold(word, bare) }
	if strings.IndexAny(bare, input.Commands) == 0 || slices.ContainsFunc(input.Exits, isWord) {
		prompt = prompt.AsText()
	}
	return prompt, err
}

// paste adds a space if the agent drops it again. That closes a list of suggestions,
// and keeps a backslash from making a new line of the key that submits.
func (h *hookDriver) paste(text string) ([]byte, error) {
	input := h.description.Input
	if input.Trims {
		text += " "
	}
	if !input.AttachesPaths || len(text) > longestPaths || !onlyNamesFiles(text, h.run.Dir) {
		return draft.Paste(text), nil
	}
	var pastes []byte
	for _, r := range text { // One character is no path to the agent.
		pastes = append(pastes, draft.Paste(string(r))...)
	}
	return pastes, nil
}

func onlyNamesFiles(text, dir string) bool {
	isMissing := func(name string) bool { return !configfile.Exists(fspath.From(dir, strings.Trim(name, "'@"))) }
	return !isMissing(strings.TrimSpace(text)) || !slices.ContainsFunc(strings.Fields(text), isMissing)
}

func (h *hookDriver) boxIsFree() bool {
	_, returned := h.box.returned(h.run.Terminal.LastKey())
	state := agent.Look(h.run.Terminal, h.box.state)
	return state == draft.Empty || state == draft.Filled && returned
}

func (h *hookDriver) makeReady(ctx context.Context) error {
	length, returned := h.box.returned(h.run.Terminal.LastKey())
	if returned && agent.Look(h.run.Terminal, h.box.state) == draft.Filled {
		h.empty(ctx, length)
	}
	return h.AwaitEmpty(ctx)
}

// empty deletes a text of berth's own from the box.
func (h *hookDriver) empty(ctx context.Context, length int) {
	h.Backspace(ctx, length)
	agent.Sees(ctx, h.run.Terminal, showTimeout, func(s *screen.Screen) bool { return h.box.state(s) != draft.Filled })
}

// erase is [agent.Driver.Erase].
func (h *hookDriver) erase(ctx context.Context, failed agent.FailedPrompt) {
	if !failed.Submitted && !failed.CtrlC {
		h.Backspace(ctx, utf8.RuneCountInString(failed.Text)+1)
	}
}

func (h *hookDriver) beforeSubmit(text string) (hooked bool) {
	h.box.mu.Lock()
	h.box.prompt, h.box.taken = text, false
	h.box.mu.Unlock()
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hooked
}

// taken is [typist.Box.Taken]. With hooks, it is the prompt's hook that ends a delivery.
func (h *hookDriver) taken(d *typist.Delivery) {
	h.mu.Lock()
	defer h.mu.Unlock()
	withoutHooks := func() {
		h.hooked = false
		h.beginTurn(h.box.typed())
		d.End(nil)
	}
	switch {
	case !h.hooked:
		withoutHooks()
		h.review()
	case !h.started: // Something that berth cannot see, such as a policy, may keep the hooks from running.
		time.AfterFunc(startTimeout, func() {
			h.update(func() {
				if !h.started && h.Pending() == d {
					withoutHooks()
				}
			})
		})
	}
}

// Interrupt implements [agent.Controls]. It presses no more keys once the agent has stopped, since at an
// idle agent they mean something else.
func (h *hookDriver) Interrupt(ctx context.Context) error {
	terminal, keys := h.run.Terminal, cmp.Or(h.description.Input.Interrupt, "Escape")
	if shown := agent.Look(terminal, h.rules.dialog); shown.rule != nil && shown.rule.Deny != "" {
		err := dialogs{h.rules, terminal}.Answer(ctx, shown.question(), question.Reply{Deny: true})
		if err != nil {
			return ignoreChanged(err)
		}
		return h.stopAfterDenial(ctx, shown)
	}
	box := agent.Look(terminal, h.box.state)
	if box == draft.Filled && h.description.Input.DraftBlocksInterrupt {
		return errors.New("its input box holds a draft, and it cannot be interrupted without losing that; " +
			"submit the draft first, or clear it")
	}
	first := true
	err := pressWhile(ctx, terminal, keys, func() bool {
		defer func() { first = false }()
		return first || agent.Look(terminal, h.rules.state) != wire.Idle
	})
	if box == draft.Empty {
		h.box.mu.Lock()
		h.box.interrupted = terminal.LastKey()
		h.box.mu.Unlock()
	}
	return ignoreChanged(err)
}

func ignoreChanged(err error) error {
	if errors.Is(err, question.ErrChanged) {
		return nil
	}
	return err
}
