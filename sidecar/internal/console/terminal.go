package console

import (
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// vouchFor is how long a sign of life from a client lets us write to its terminal.
const vouchFor = 20 * time.Millisecond

// A terminal is a client's terminal, opened afresh for writing, which saves
// output its hop through the client. Keys still take that hop, so a client that
// is stopped or killed never leaves us reading what is meant for the shell.
type terminal struct {
	*os.File
	writer io.Writer
	// stat is the client's entry in /proc, which unlike a pid is never reused.
	stat *os.File
	// alive is when the client was last known to run, counted from opened.
	opened time.Time
	alive  atomic.Int64
}

func (t *terminal) Write(p []byte) (int, error) { return t.writer.Write(p) }

func (t *terminal) vouch() { t.alive.Store(int64(time.Since(t.opened))) }

// lent reports whether the client still runs. If not, a shell has the terminal.
func (t *terminal) lent() bool {
	if time.Since(t.opened)-time.Duration(t.alive.Load()) < vouchFor {
		return true
	}
	var head [64]byte
	n, _ := t.stat.ReadAt(head[:], 0)
	// The state follows the command's name, which is free text.
	state := bytes.LastIndexByte(head[:n], ')') + 2
	if state >= n || bytes.IndexByte([]byte("TtZX"), head[state]) >= 0 {
		return false
	}
	t.vouch()
	return true
}

func (t *terminal) close() {
	t.Close()
	t.stat.Close()
}
