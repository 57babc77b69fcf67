package cleanup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/berth/berth/supervisor/api"
)

// keepComments moves the unsent comments of a pane's review to where the files of removed panes are kept.
func (s Cleaner) keepComments(pane string) (warnings []string, _ error) {
	from := filepath.Join(s.Monitor.Home.PaneDir(pane), api.CommentsFile)
	to := s.Monitor.Home.Path("removed", pane, api.CommentsFile)
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	err := os.MkdirAll(filepath.Dir(to), 0o700)
	if err == nil {
		err = os.Rename(from, to)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep its unsent review comments: %w", err)
	}
	return []string{fmt.Sprintf("%s had unsent review comments; they stay in %s for seven days", pane, to)}, nil
}
