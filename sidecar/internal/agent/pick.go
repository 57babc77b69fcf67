package agent

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
)

// moveTimeout is how long a dialog's pointer has to follow a key.
const moveTimeout = 5 * time.Second

// ListKeys names the keys that work a dialog's list.
type ListKeys struct{ Up, Down, Accept string }

// Pick moves the pointer of the dialog that shows to an option, and accepts it. Before
// each key it makes sure that read still finds that dialog.
func (d Dialog) Pick(ctx context.Context, terminal Terminal, keys ListKeys, option int, read func(*screen.Screen) Dialog) error {
	for at := d.Chosen; ; {
		shows := func(s *screen.Screen) bool {
			now := read(s)
			return now.Chosen == at && slices.Equal(now.Options, d.Options)
		}
		if !Sees(ctx, terminal, moveTimeout, shows) {
			return ErrQuestionChanged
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
