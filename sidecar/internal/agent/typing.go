package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/screen"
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
	var modes screen.Modes
	terminal.Read(func(s *screen.Screen) { modes = s.Modes() })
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
	modifiers := map[string]string{"ctrl": "C-", "control": "C-", "alt": "M-", "opt": "M-", "option": "M-", "meta": "M-", "shift": "S-"}
	aliases := map[string]string{"return": "enter", "esc": "escape"}
	var chord []string
	for stroke := range strings.FieldsSeq(strings.ToLower(binding)) {
		parts := strings.FieldsFunc(strings.Replace(stroke, "page-", "page", 1), func(r rune) bool { return r == '+' || r == '-' })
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

// Pause waits until a moment, or until ctx ends.
func Pause(ctx context.Context, until time.Time) {
	select {
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
	}
}

// Sees reports whether the screen comes to hold within that time.
func Sees(ctx context.Context, terminal Terminal, patience time.Duration, holds func(*screen.Screen) bool) bool {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	return terminal.Await(ctx, holds) == nil
}
