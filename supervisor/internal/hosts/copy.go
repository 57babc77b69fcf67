package hosts

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/wait"
)

// copyTimeout is how long a piece of the binary may take to be accepted, and its end to leave all buffers.
const copyTimeout = 2 * time.Minute

var errStalled = fmt.Errorf("the copy of berth made no progress for %v; check the link, and try again", copyTimeout)

// Progress is how far the copy of berth to a host has come, in the bytes that cross the channel.
type Progress struct {
	Sent int64 `json:"sent"`
	Size int64 `json:"size"`
}

// A form tells the start script what to do with the bytes that follow.
type form string

const (
	plain   form = "plain"
	gzipped form = "gzip"
	// A trial is thrown away. It shows how fast the link is.
	trial form = "trial"
)

// Compressing berth takes about a second and saves 15 MB, so it is a loss on a link that is faster than this.
const (
	trialSize = 512 << 10
	fastTrial = 35 * time.Millisecond
)

// copy sends the binary to the start script, and returns once that has checked it. best is gzipped if the host can
// unpack that.
func (b *bootstrap) copy(binary *os.File, best form, progress func(Progress)) error {
	if best == gzipped && !b.terminal { // A terminal is never that fast.
		noise := make([]byte, trialSize)
		_, _ = rand.Read(noise) // ssh may compress.
		start := time.Now()
		if err := b.transfer(noise, trial, func(Progress) {}); err != nil {
			return err
		}
		if time.Since(start) < fastTrial {
			best = plain
		}
	}
	packed, err := pack(io.NewSectionReader(binary, 0, math.MaxInt64), best == gzipped, b.terminal)
	if err != nil {
		return fmt.Errorf("reading %s: %w", binary.Name(), err)
	}
	return b.transfer(packed, best, progress)
}

// transfer returns once the start script has taken those bytes.
func (b *bootstrap) transfer(packed []byte, as form, progress func(Progress)) error {
	b.send(fmt.Sprintln(len(packed), as))
	if _, err := b.expect(b.mark()); err != nil {
		return err
	}
	// Read meanwhile: a host that fails says why, and a terminal without stty echoes all that it gets.
	_ = b.out.SetDeadline(time.Time{})
	sending := wait.Go(nil, func() { b.sendPieces(packed, progress) })
	_, err := b.readUntil(b.mark())
	if err != nil {
		b.in.Close()
	}
	<-sending
	if errors.Is(err, errSilent) {
		return errStalled
	}
	return err
}

// sendPieces keeps the reader's deadline ahead for as long as the host takes pieces.
func (b *bootstrap) sendPieces(packed []byte, progress func(Progress)) {
	done := Progress{Size: int64(len(packed))}
	progress(done)
	for piece := range slices.Chunk(packed, max(len(packed)/100, 64<<10)) {
		_ = b.out.SetDeadline(time.Now().Add(copyTimeout))
		if _, err := b.in.Write(piece); err != nil {
			return
		}
		done.Sent += int64(len(piece))
		progress(done)
	}
}

// pack returns a binary as it crosses the channel. A terminal gets lines of base64, for the reasons in text.go.
func pack(binary io.Reader, compress, asText bool) ([]byte, error) {
	var packed bytes.Buffer
	var err error
	if compress {
		zipper := gzip.NewWriter(&packed)
		_, err = io.Copy(zipper, binary)
		err = errors.Join(err, zipper.Close())
	} else {
		_, err = io.Copy(&packed, binary)
	}
	if err != nil || !asText {
		return packed.Bytes(), err
	}
	// Without stty the terminal stays in canonical mode, where macOS limits a line to 1,024 characters.
	const bytesPerLine = 750
	var text []byte
	for line := range slices.Chunk(packed.Bytes(), bytesPerLine) {
		text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
	}
	return text, nil
}
