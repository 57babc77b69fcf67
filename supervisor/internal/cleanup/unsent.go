package cleanup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// keepUnsent moves a pane's review comments and queued prompts to where the files of removed panes are kept.
func (s Cleaner) keepUnsent(pane records.Record) (warnings []string, _ error) {
	unsent := []struct{ what, file string }{{"unsent review comments", api.CommentsFile}}
	if len(pane.Queue.Prompts) > 0 || pane.Queue.Unreadable {
		unsent = append(unsent, struct{ what, file string }{"queued prompts", records.QueueFile})
	}
	for _, each := range unsent {
		from := filepath.Join(s.Monitor.Home.PaneDir(pane.Pane), each.file)
		to := s.Monitor.Home.Path("removed", pane.Pane, each.file)
		if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		err := os.MkdirAll(filepath.Dir(to), 0o700)
		if err == nil {
			err = os.Rename(from, to)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot keep its %s: %w", each.what, err)
		}
		warnings = append(warnings, fmt.Sprintf("%s had %s; they stay in %s for seven days", pane.Pane, each.what, to))
	}
	return warnings, nil
}
