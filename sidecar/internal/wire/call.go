// Package wire is the protocol of a sidecar's socket.
//
// A connection carries one call: a line of JSON each way, both with the
// protocol's version. Watch then goes on with more lines, and Attach with
// binary frames. Unknown fields and frames are skipped, so the version changes
// only when an old peer would misread a message.
package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"syscall"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/direct"
)

// Version is the version of the protocol that this build speaks.
const Version = 1

// ErrGone occurs when no sidecar listens, or it ends in the middle of a call.
var ErrGone = errors.New("its sidecar is gone")

// An Error is a sidecar's refusal.
type Error struct {
	Message string `json:"message"`
	// HeldBy names the pane that runs the conversation that was asked for.
	HeldBy string `json:"held_by,omitempty"`
	// Busy is set if a prompt was not typed because the agent or its input box is in use.
	Busy bool `json:"busy,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// A Message is one line on the socket.
type Message struct {
	Version int             `json:"version"`
	Op      string          `json:"op,omitempty"`
	Body    json.RawMessage `json:"body,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// A Conn is a connection to or from a sidecar.
type Conn struct {
	net.Conn
	writer io.Writer
	reader *bufio.Reader
	// source is what reader reads. It has a limit while a message is read.
	source io.LimitedReader
	frame  []byte
}

// NewConn wraps a connection.
func NewConn(conn net.Conn) *Conn {
	stream := direct.Of(conn)
	c := &Conn{Conn: conn, writer: stream, source: io.LimitedReader{R: stream, N: math.MaxInt64}}
	c.reader = bufio.NewReader(&c.source)
	return c
}

func (c *Conn) Write(p []byte) (int, error) { return c.writer.Write(p) }

// Read reads what follows the messages and frames taken so far.
func (c *Conn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// Receive reads one message, of no more than a frame's size: the other end may
// be a host that is not to be trusted.
func (c *Conn) Receive() (Message, error) {
	var message Message
	c.source.N = largestFrame
	defer func() { c.source.N = math.MaxInt64 }()
	line, err := c.reader.ReadBytes('\n')
	if err != nil && c.source.N == 0 {
		return message, fmt.Errorf("a message is larger than %d MiB", largestFrame>>20)
	}
	if err != nil {
		return message, fmt.Errorf("%w: %w", ErrGone, err)
	}
	return message, json.Unmarshal(line, &message)
}

// Reply sends a result, or the error if there is one.
func (c *Conn) Reply(body any, err error) error {
	if err == nil {
		return c.send("", body)
	}
	refusal := &Error{Message: err.Error()}
	if cause, ok := errors.AsType[*Error](err); ok {
		refusal.HeldBy, refusal.Busy = cause.HeldBy, cause.Busy
	}
	return json.NewEncoder(c).Encode(Message{Version: Version, Error: refusal})
}

func (c *Conn) send(op string, body any) error {
	raw, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return json.NewEncoder(c).Encode(Message{Version: Version, Op: op, Body: raw})
}

// An Op is one kind of call, with the types of its request and its result.
type Op[Request, Result any] string

// Call makes the call and returns its result. Ending ctx cancels it.
func (op Op[Request, Result]) Call(ctx context.Context, socket string, request Request) (result Result, err error) {
	err = op.Stream(ctx, socket, request, func(first Result) bool {
		result = first
		return false
	})
	return result, err
}

// Stream makes the call, and passes on results until each returns false.
func (op Op[Request, Result]) Stream(
	ctx context.Context, socket string, request Request, each func(Result) bool,
) error {
	conn, err := op.Open(ctx, socket, request)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for {
		result, err := op.Result(conn)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil || !each(result) {
			return err
		}
	}
}

// Open sends the request, and leaves the connection to the caller.
func (op Op[Request, Result]) Open(ctx context.Context, socket string, request Request) (*Conn, error) {
	raw, err := home.Dial(ctx, socket)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	}
	conn := NewConn(raw)
	if err := conn.send(string(op), request); err != nil {
		conn.Close()
		return nil, fmt.Errorf("%w: %w", ErrGone, err)
	}
	return conn, nil
}

// Result reads the next result of the call.
func (Op[Request, Result]) Result(conn *Conn) (result Result, err error) {
	message, err := conn.Receive()
	if err != nil {
		return result, err
	}
	if message.Error != nil {
		return result, message.Error
	}
	err = json.Unmarshal(message.Body, &result)
	return result, err
}

// HungUp reports whether the caller has closed the connection by now.
func (c *Conn) HungUp() (closed bool) {
	if socket, ok := c.Conn.(syscall.Conn); ok {
		direct.Control(socket, func(fd int) {
			n, _, err := syscall.Recvfrom(fd, make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
			closed = n == 0 && err == nil
		})
	}
	return closed
}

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
