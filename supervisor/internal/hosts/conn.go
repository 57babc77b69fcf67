package hosts

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// A lineConn is a connection that opens with lines of JSON.
type lineConn struct {
	net.Conn
	reader *bufio.Reader
}

func withLines(conn net.Conn) lineConn { return lineConn{conn, bufio.NewReader(conn)} }

func (c lineConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c lineConn) send(value any) error { return json.NewEncoder(c.Conn).Encode(value) }

func (c lineConn) receive(value any) error {
	line, err := c.reader.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, value)
}

// splice joins two connections until both have ended. A failed write closes
// nothing, since what that end wrote last may still be on their way back.
func splice(a, b net.Conn) {
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = io.Copy(io.Discard, from)
		to.Close()
	}
	var both sync.WaitGroup
	both.Go(func() { forward(a, b) })
	forward(b, a)
	both.Wait()
}

// pipes is an exec channel, as either end has it.
type pipes struct {
	io.Reader
	io.Writer
	close func()
}

func (p pipes) Close() error {
	p.close()
	return nil
}

// multiplexing gives up on an end that takes longer than timeout to answer.
func multiplexing(timeout time.Duration) *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.LogOutput = timeout/2, timeout, io.Discard
	return config
}
