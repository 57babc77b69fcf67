package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

// A Dialog is a question on the screen, with the labels of its options.
type Dialog struct {
	Options []string
	// Chosen is the index of the option that Enter would pick.
	Chosen int
}

// Once returns the index of the one option that allows what is asked, and nothing
// more. once must match that option's whole label, so that a label which berth has
// never seen is never picked.
func (d Dialog) Once(once string) (int, error) {
	matches := regexp.MustCompile(`^(?:` + once + `)$`).MatchString
	first := slices.IndexFunc(d.Options, matches)
	if first < 0 || slices.ContainsFunc(d.Options[first+1:], matches) {
		return 0, Unclear(d.Options)
	}
	return first, nil
}

// Offered returns the options, of which only the one that [Dialog.Once] finds has a kind.
func (d Dialog) Offered(once string) (options []question.Option) {
	for _, label := range d.Options {
		options = append(options, question.Option{Label: label, Kind: question.Choice})
	}
	if i, err := d.Once(once); err == nil {
		options[i].Kind = question.Once
	}
	return options
}

// Unclear is the error for a request for permission in which berth cannot find the option that allows only this once.
func Unclear(options []string) error {
	return fmt.Errorf("berth cannot tell which option allows only this once; attach to answer it%s", numbered(options))
}

// NoPermission is the error for allowing a question that does not ask for permission.
func NoPermission(options []string) error {
	return fmt.Errorf("it asks a question, not for permission; attach to answer it%s", numbered(options))
}

// numbered lists options, each after a line break.
func numbered(options []string) string {
	var list strings.Builder
	for i, label := range options {
		fmt.Fprintf(&list, "\n  %d. %s", i+1, label)
	}
	return list.String()
}

// moveTimeout is how long a dialog's pointer has to follow a key.
const moveTimeout = 5 * time.Second

// ListKeys names the keys that work a dialog's list.
type ListKeys struct{ Up, Down, Accept string }

// Pick moves the pointer of the dialog that shows to an option, and accepts it. Before
// each key it makes sure that read still finds that dialog.
func (d Dialog) Pick(
	ctx context.Context, terminal Terminal, keys ListKeys, option int, read func(*screen.Screen) Dialog,
) error {
	for at := d.Chosen; ; {
		shows := func(s *screen.Screen) bool {
			now := read(s)
			return now.Chosen == at && slices.Equal(now.Options, d.Options)
		}
		if !Sees(ctx, terminal, moveTimeout, shows) {
			return question.ErrChanged
		}
		key := keys.Up
		switch {
		case at == option:
			return Press(ctx, terminal, keys.Accept)
		case at < option:
			key, at = keys.Down, at+1
		default:
			at--
		}
		if err := Press(ctx, terminal, key); err != nil {
			return err
		}
	}
}
