package home

import (
	"io"
	"os"

	"github.com/hashicorp/go-hclog"
)

// logLimit is the size at which the log is rotated. One old log is kept.
const logLimit = 4 << 20

// Logs returns the paths of the previous log and the current one.
func (h Home) Logs() (previous, current string) { return h.Path("berth.log.1"), h.Path("berth.log") }

// Logger returns a logger that writes JSON lines to the log, which the
// supervisor and all sidecars share.
func (h Home) Logger(name string) hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Name: name, JSONFormat: true, Output: logFile{h, logLimit}})
}

// A logFile is opened for each line. Lines are rare, and no process is then
// left writing to a file that another has rotated away.
type logFile struct {
	home  Home
	limit int64
}

func (l logFile) Write(line []byte) (int, error) {
	previous, current := l.home.Logs()
	if l.full(current) {
		if lock, err := l.home.Lock("log"); err == nil {
			if l.full(current) {
				_ = os.Rename(current, previous) // If this fails, the log only grows.
			}
			lock.Close()
		}
	}
	file, err := os.OpenFile(current, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	n, err := file.Write(line)
	if end, _ := file.Seek(0, io.SeekCurrent); err != nil && n > 0 {
		_ = file.Truncate(end - int64(n)) // A partial line, as on a full disk, would corrupt the next.
	}
	return n, err
}

func (l logFile) full(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() >= l.limit
}
