package agent

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Press types a named key, such as Enter, or a chord of several with spaces between them.
func Press(ctx context.Context, terminal Terminal, key string) error {
	if key == "" {
		return errors.New("the agent's key bindings have no key for that which berth can press; bind one, or attach")
	}
	return terminal.Type(ctx, Encode(terminal, key))
}

// Encode returns a key or a chord in the encoding that the agent asked for.
func Encode(terminal Terminal, key string) (input []byte) {
	modes := Look(terminal, (*screen.Screen).Modes)
	for name := range strings.FieldsSeq(key) {
		modes := modes
		if strings.HasSuffix(name, "-Enter") && name != "M-Enter" { // The old encoding would make it a plain Enter.
			modes.KittyFlags |= 1
		}
		input = append(input, keys.Encode(name, modes)...)
	}
	return input
}

// KeyNamed returns the name for [Press] of a key in an agent's key bindings, such as
// "ctrl+j" or "ctrl-x enter". It returns "" for one that a terminal cannot send.
func KeyNamed(binding string) string {
	modifiers := map[string]string{
		"ctrl": "C-", "control": "C-", "alt": "M-", "opt": "M-", "option": "M-", "meta": "M-", "shift": "S-",
	}
	aliases := map[string]string{"return": "enter", "esc": "escape"}
	var chord []string
	for stroke := range strings.FieldsSeq(strings.ToLower(binding)) {
		parts := strings.FieldsFunc(strings.Replace(stroke, "page-", "page", 1), func(r rune) bool {
			return r == '+' || r == '-'
		})
		if len(parts) == 0 {
			return ""
		}
		var held []string
		for _, part := range parts[:len(parts)-1] {
			if modifiers[part] == "" {
				return ""
			}
			held = append(held, modifiers[part])
		}
		base := cmp.Or(aliases[parts[len(parts)-1]], parts[len(parts)-1])
		if len(base) > 1 {
			base = strings.ToUpper(base[:1]) + base[1:]
		}
		slices.Sort(held)
		chord = append(chord, strings.Join(held, "")+base)
	}
	return strings.Join(chord, " ")
}

// Sees waits until holds is true of the screen, and reports whether that happened in time.
func Sees(ctx context.Context, terminal Terminal, timeout time.Duration, holds func(*screen.Screen) bool) bool {
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	return terminal.Await(ctx, holds) == nil
}

// Look returns what read finds on the screen now.
func Look[T any](terminal Terminal, read func(*screen.Screen) T) (found T) {
	terminal.Read(func(s *screen.Screen) { found = read(s) })
	return found
}

// Watch yields what read finds on the screen, whenever that differs from the last value, until ctx ends.
// To ignore what an earlier launch has left on the screen, start with the result of [Look].
func Watch[T comparable](ctx context.Context, terminal Terminal, last T, read func(*screen.Screen) T) iter.Seq[T] {
	changed := func(s *screen.Screen) bool {
		before := last
		last = read(s)
		return last != before
	}
	return func(yield func(T) bool) {
		for terminal.Await(ctx, changed) == nil && ctx.Err() == nil {
			if !yield(last) {
				return
			}
		}
	}
}

// FollowRetries reports the retries of an agent that shows them only on its screen, until it
// exits. read returns the reason that shows, without any countdown, or "".
func FollowRetries(run TerminalLaunch, read func(*screen.Screen) string) {
	for reason := range Watch(run.Life, run.Terminal, "", read) {
		run.Pane.Retrying(reason)
	}
}

// TextOf returns the text of a row of the screen, or of a part of one.
func TextOf(cells []screen.Cell) string {
	var text strings.Builder
	for _, cell := range cells {
		text.WriteString(cell.Text)
	}
	return text.String()
}

// A Report is one message of the Program Status Protocol, OSC 7501.
type Report struct {
	// State is idle, working, blocked, done, error or clear.
	State string
	// Kind says what a blocked program waits for: permission or question.
	Kind    string
	Message string
	// ID is set when the report is about a part of the program's work.
	ID string
}

// ParseReport reads a payload such as "state=blocked:kind=permission:msg=…".
func ParseReport(payload string) Report {
	fields := map[string]string{}
	for field := range strings.SplitSeq(payload, ":") {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	message, _ := base64.StdEncoding.DecodeString(fields["msg"])
	return Report{State: fields["state"], Kind: fields["kind"], Message: string(message), ID: fields["id"]}
}

// PaneState returns the state that the report means, or "" if it means none.
func (r Report) PaneState() wire.State {
	return map[string]wire.State{
		"idle": wire.Idle, "done": wire.Idle, "error": wire.Idle, "working": wire.Working, "blocked": wire.Blocked,
	}[r.State]
}
