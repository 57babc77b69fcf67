package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// OpHandOver is the call of a sidecar that has adopted a halted pane's conversation.
// After the result come the files that it announces, and then [Conn.Acknowledge].
const OpHandOver Op[HandOver, HandedOver] = "hand-over"

// HandOver names the pane that now has the conversation.
type HandOver struct {
	To string `json:"to"`
}

// HandedOver is what goes along with a conversation.
type HandedOver struct {
	Draft Draft `json:"draft,omitzero"`
	// Keys were typed since the halt.
	Keys [][]byte `json:"keys,omitempty"`
	// Idle has the times in which the agent was idle.
	Idle []Span `json:"idle,omitempty"`
	// Launches counts the files that follow: one for each launch that left processes.
	Launches int `json:"launches,omitempty"`
}

var errNotUnix = errors.New("a file can be passed only over a unix socket")

// Acknowledge tells the other end that all so far has been read.
func (c *Conn) Acknowledge() error {
	_, err := c.Write([]byte{'\n'})
	return err
}

// AwaitAcknowledgement waits for the other end's [Conn.Acknowledge].
func (c *Conn) AwaitAcknowledgement() error {
	_, err := c.reader.ReadByte()
	return err
}

// SendFile passes an open file, with a short description, to [Conn.ReceiveFile].
// It waits to be asked, because a buffered read of a message would drop the file.
func (c *Conn) SendFile(file *os.File, about any) error {
	socket, ok := c.Conn.(*net.UnixConn)
	if !ok {
		return errNotUnix
	}
	description, err := json.Marshal(about)
	if err == nil {
		err = c.AwaitAcknowledgement()
	}
	if err == nil {
		_, _, err = socket.WriteMsgUnix(description, syscall.UnixRights(int(file.Fd())), nil)
	}
	return err
}

// ReceiveFile returns the file of a [Conn.SendFile], and decodes its description into about.
func (c *Conn) ReceiveFile(about any) (*os.File, error) {
	socket, ok := c.Conn.(*net.UnixConn)
	if !ok {
		return nil, errNotUnix
	}
	if err := c.Acknowledge(); err != nil {
		return nil, err
	}
	description, control := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
	n, controlLength, _, _, err := socket.ReadMsgUnix(description, control)
	if err != nil {
		return nil, err
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:controlLength])
	if len(messages) != 1 {
		return nil, fmt.Errorf("%w: it sent no file", ErrGone)
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "a passed file")
	if err := json.Unmarshal(description[:n], about); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// A Draft is what the person has written in an input box, and not submitted. It may
// hold a secret, so it stays in the memory of sidecars.
type Draft struct {
	// Shell is set if the box was in the mode that "!" opens.
	Shell bool        `json:"shell,omitempty"`
	Parts []DraftPart `json:"parts,omitempty"`
}

// A DraftPart is a stretch of a draft.
type DraftPart struct {
	Text string `json:"text"`
	// Folded is set for a paste that the box showed as a placeholder.
	Folded bool `json:"folded,omitempty"`
}

// DraftOf returns the draft that has only that text.
func DraftOf(text string) Draft {
	if text == "" {
		return Draft{}
	}
	return Draft{Parts: []DraftPart{{Text: text}}}
}

// Empty reports whether there is no draft.
func (d Draft) Empty() bool { return len(d.Parts) == 0 }

// Text returns the draft as the person would type it.
func (d Draft) Text() string {
	var text strings.Builder
	if d.Shell {
		text.WriteString("!")
	}
	for _, part := range d.Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}
