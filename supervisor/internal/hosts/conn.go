package hosts

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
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

// untilClosed returns a context that ends when the other end hangs up. Nothing
// else may read the connection afterwards.
func untilClosed(ctx context.Context, conn net.Conn) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	return ctx
}

// splice joins two connections until both have ended. A failed write closes
// nothing, since the last words of that end may still be on their way back.
func splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_, _ = io.Copy(io.Discard, from)
		to.Close()
	}
	done := make(chan struct{})
	go func() {
		pour(a, b)
		close(done)
	}()
	pour(b, a)
	<-done
}

// accept serves each connection, until the listener is closed.
func accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, for now.
			continue
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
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

// multiplexing gives up on an end that takes longer than patience to answer.
func multiplexing(patience time.Duration) *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.LogOutput = patience/2, patience, io.Discard
	return config
}
