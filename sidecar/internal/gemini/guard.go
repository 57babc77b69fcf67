package gemini

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

// A guard saves a running Gemini's transcript from another Gemini that starts in the same folder.
//
// As it starts, Gemini lists the transcripts that have no turn, and deletes them up to some seconds later, when
// one may have its first. The Gemini that owned it then writes a file without its first line, which nothing can
// resume. So the guard keeps the file open, and puts it back.
type guard struct {
	path, id string
	// file is nil until the first call of restore.
	file *os.File
}

// restoring is held during a restore, since a [keeper] has a second guard for the same file.
var restoring sync.Mutex

// protect makes the guard one for that conversation's transcript, which has yet to get a turn or is whole.
func (g *guard) protect(path, id string) {
	if g.path != path {
		g.file.Close()
		*g = guard{path: path, id: id}
	}
	g.restore()
}

// restore puts the transcript back if it was deleted, in front of what Gemini has written since.
// If that fails, Gemini does no worse than it would without berth.
func (g *guard) restore() {
	restoring.Lock()
	defer restoring.Unlock()
	if g.path == "" || g.intact() {
		return
	}
	kept := g.firstLine()
	if g.file != nil {
		kept, _ = io.ReadAll(io.NewSectionReader(g.file, 0, math.MaxInt64))
		g.file.Close()
	}
	defer func() { g.file, _ = os.Open(g.path) }()
	rest, err := os.OpenFile(g.path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer rest.Close()
	var first header
	if json.NewDecoder(io.NewSectionReader(rest, 0, math.MaxInt64)).Decode(&first) == nil && first.Session != "" {
		return // Gemini has made this file itself.
	}
	since, _ := io.ReadAll(rest)
	if home.WriteFile(g.path, append(kept, since...), 0o600) != nil {
		return
	}
	// Gemini may have added a line to the file that has just been replaced.
	if whole, err := os.OpenFile(g.path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		defer whole.Close()
		_, _ = io.Copy(whole, rest)
	}
}

// intact reports whether the path still names the file that is open.
func (g *guard) intact() bool {
	opened, errOpened := g.file.Stat()
	named, errNamed := os.Stat(g.path)
	return errOpened == nil && errNamed == nil && os.SameFile(opened, named)
}

// firstLine returns all that a transcript without a turn needs.
func (g *guard) firstLine() []byte {
	now := time.Now().UTC().Truncate(time.Millisecond)
	project := fmt.Sprintf("%x", sha256.Sum256([]byte(rootOf(projectOf(g.path)))))
	line, _ := json.Marshal(struct {
		header
		Kind string `json:"kind"`
	}{header{Session: g.id, Project: project, Started: now, Updated: now}, "main"}) // Strings and times cannot fail.
	return append(line, '\n')
}

// guardTranscript is [acp.Connector.AroundTurns].
func guardTranscript(id, dir string, environ launchspec.Environ) func() {
	s := storeOf(dir, environ)
	s.removeStubs(id)
	g := &guard{path: cmp.Or(s.files(id)...), id: id}
	return g.restore
}
