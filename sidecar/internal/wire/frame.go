package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// A Tag says what a frame of an attached connection holds.
type Tag byte

// From the sidecar to the client.
const (
	// Output is bytes for the terminal.
	Output Tag = 'o'
	// Suspended says that the program has stopped, as after Ctrl-Z.
	Suspended Tag = 'z'
	// Ended is the last frame, and holds an [Ending].
	Ended Tag = 'e'
)

// From the client to the sidecar.
const (
	// Input is bytes from the terminal.
	Input Tag = 'i'
	// Resize holds the terminal's [Size].
	Resize Tag = 'r'
	// Resume says that the client runs again, and holds the terminal's [Size].
	Resume Tag = 'f'
	// Detach asks for the terminal back.
	Detach Tag = 'd'
	// Progress says that the terminal is taking output, however slowly.
	Progress Tag = 'p'
)

// An Ending says why a client is no longer attached. With neither field set,
// it asked to detach.
type Ending struct {
	ExitCode *int `json:"exit_code,omitempty"`
	// SwitchTo names the pane that the client should show instead.
	SwitchTo string `json:"switch_to,omitempty"`
}

const (
	headerSize   = 5
	largestFrame = 64 << 20
)

// AppendFrame appends a frame: the tag, a 32-bit length, and the payload.
func AppendFrame(buf []byte, tag Tag, payload []byte) []byte {
	buf = binary.BigEndian.AppendUint32(append(buf, byte(tag)), uint32(len(payload)))
	return append(buf, payload...)
}

// JSON encodes the payload of a frame.
func JSON[T Size | Ending](value T) []byte {
	payload, _ := json.Marshal(value) // Numbers and strings cannot fail.
	return payload
}

// ReadFrame reads one frame. The payload is valid until the next call.
func (c *Conn) ReadFrame() (Tag, []byte, error) {
	header, err := c.reader.Peek(headerSize)
	if err != nil {
		return 0, nil, err
	}
	tag, size := Tag(header[0]), int(binary.BigEndian.Uint32(header[1:]))
	if size > largestFrame {
		return 0, nil, fmt.Errorf("a frame of %d bytes is too large", size)
	}
	c.frame = slices.Grow(c.frame[:0], headerSize+size)[:headerSize+size]
	_, err = io.ReadFull(c.reader, c.frame)
	return tag, c.frame[headerSize:], err
}
