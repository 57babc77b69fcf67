package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/berth/berth/supervisor/internal/rpc"
)

// A position is where a stream of server-sent events can be taken up again, and after how long.
type position struct {
	lastID string
	retry  time.Duration
}

// An eventStream reads server-sent events, and keeps its position up to date.
type eventStream struct {
	lines *bufio.Scanner
	at    *position
}

func newEventStream(body io.Reader, at *position) eventStream {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, rpc.MaxMessage+len("data: \r\n"))
	return eventStream{lines, at}
}

// next returns the next event that has data.
func (s eventStream) next() (name string, data []byte, err error) {
	id := s.at.lastID
	for s.lines.Scan() {
		line := s.lines.Bytes()
		if len(line) == 0 {
			s.at.lastID = id
			if len(bytes.TrimSpace(data)) > 0 {
				return name, bytes.TrimSpace(data), nil
			}
			name, data = "", nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				s.at.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			data = append(append(data, value...), '\n')
		}
		if len(data) > rpc.MaxMessage+1 {
			return "", nil, errTooLarge
		}
	}
	if errors.Is(s.lines.Err(), bufio.ErrTooLong) {
		return "", nil, errTooLarge
	}
	if s.lines.Err() == nil && bytes.HasSuffix(data, []byte("}\n")) { // Some servers leave out the last blank line.
		return name, bytes.TrimSpace(data), nil
	}
	return "", nil, errStreamEnded
}

// follow passes a stream's messages on, until the stream ends or the call that it belongs to has its answer.
func (c *Conn) follow(stream eventStream, on *call) error {
	for on == nil || len(on.answer) == 0 {
		name, data, err := stream.next()
		if err != nil {
			return err
		}
		if name != "" && name != "message" {
			continue
		}
		// One bad message does not end a stream that serves the whole session.
		if err := c.receive(data, on); err != nil && on != nil {
			return err
		}
	}
	return nil
}
