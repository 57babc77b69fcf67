package hosts

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"
)

// A channel with a terminal carries its bytes as lines of text, because raw mode does not make it transparent:
//
//   - ssh and AWS's session plugin end the session on "~." after a newline.
//   - The plugin turns a lone line feed into a carriage return.
//   - AWS's agent holds back or drops output that is not valid UTF-8.
//   - Errors, broadcasts and the plugin's own messages arrive in the same stream.
//
// A frame is "{berth:", base64, "}" and a newline. It encodes some bytes, and then the CRC-32 of all bytes so far,
// so that a lost frame is noticed too. A frame without bytes ends the stream, as a terminal passes on no end of
// file. Text between frames is ignored.
const (
	frameOpen  = "{berth:"
	frameClose = '}'
	// frameBytes keeps a frame within the default buffer of a bufio.Reader.
	frameBytes = 3000
)

var errGarbled = errors.New("the channel has garbled or lost some bytes")

// A textWriter writes frames. Each is one write, which a terminal does not mix with another program's.
type textWriter struct {
	to  io.Writer
	mu  sync.Mutex
	sum uint32
}

func (w *textWriter) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, frameBytes) {
		if err := w.writeFrame(piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// Close gives the reader its end of file.
func (w *textWriter) Close() error { return w.writeFrame(nil) }

func (w *textWriter) writeFrame(piece []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sum = crc32.Update(w.sum, crc32.IEEETable, piece)
	body := binary.BigEndian.AppendUint32(slices.Clip(piece), w.sum)
	_, err := w.to.Write(append(base64.StdEncoding.AppendEncode([]byte(frameOpen), body), frameClose, '\n'))
	return err
}

// A textReader reads what a [textWriter] wrote.
type textReader struct {
	from    *bufio.Reader
	sum     uint32
	pending []byte
}

func (r *textReader) Read(p []byte) (n int, err error) {
	if len(r.pending) == 0 {
		r.pending, err = r.readFrame()
	}
	n = copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, err
}

func (r *textReader) readFrame() ([]byte, error) {
	if err := r.skipToFrame(); err != nil {
		return nil, err
	}
	text, err := r.from.ReadSlice(frameClose)
	if err != nil {
		return nil, errGarbled
	}
	body, err := base64.StdEncoding.AppendDecode(nil, text[:len(text)-1])
	if err != nil || len(body) < crc32.Size {
		return nil, errGarbled
	}
	piece, sum := body[:len(body)-crc32.Size], body[len(body)-crc32.Size:]
	r.sum = crc32.Update(r.sum, crc32.IEEETable, piece)
	switch {
	case r.sum != binary.BigEndian.Uint32(sum):
		return nil, errGarbled
	case len(piece) == 0:
		return nil, io.EOF
	}
	return piece, nil
}

// skipToFrame reads up to and including the next frameOpen.
func (r *textReader) skipToFrame() error {
	var last [len(frameOpen)]byte
	for !bytes.Equal(last[:], []byte(frameOpen)) {
		next, err := r.from.ReadByte()
		if err != nil {
			return err
		}
		copy(last[:], last[1:])
		last[len(last)-1] = next
	}
	return nil
}
