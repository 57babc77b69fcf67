package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/direct"
)

// LongestSocketPath fits sockaddr_un on every system that berth runs on.
const LongestSocketPath = 103

// Dial connects to one of berth's sockets, unless another user listens there: a
// call may hold a whole environment.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	address, done, err := socketAddress(path)
	if err != nil {
		return nil, err
	}
	defer done()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if err == nil && !fromOwner(conn.(*net.UnixConn)) {
		conn.Close()
		return nil, fmt.Errorf("the socket %s belongs to another user", path)
	}
	return conn, err
}

// bind makes a listening socket to hand to a child. Its parent can dial it at
// once, and so needs no signal that the child is ready.
func bind(path string) (*os.File, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	address, done, err := socketAddress(path)
	if err != nil {
		return nil, err
	}
	defer done()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer listener.Close()
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, err
	}
	return listener.File()
}

// Spawned returns the socket that [Home.Spawn] handed to this process, and the binary that it
// runs. The socket accepts connections from this user only.
func Spawned() (_ net.Listener, binary string, _ error) {
	file := os.NewFile(3, "listener")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, "", fmt.Errorf("berth starts this part by itself: %w", err)
	}
	binary, err = os.Executable()
	return ownerOnly{listener}, binary, err
}

// Listen replaces the socket at path, and accepts connections from this user only. Closing it does not remove
// the path, since another process may be listening there by then.
func Listen(path string) (net.Listener, error) {
	file, err := bind(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	listener, err := net.FileListener(file)
	return ownerOnly{listener}, err
}

type ownerOnly struct{ net.Listener }

func (l ownerOnly) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || fromOwner(conn.(*net.UnixConn)) {
			return conn, err
		}
		conn.Close()
	}
}

func fromOwner(conn *net.UnixConn) (ok bool) {
	direct.Control(conn, func(fd int) {
		uid, err := peerUID(fd)
		ok = err == nil && uid == os.Geteuid()
	})
	return ok
}

// Accept serves and closes each connection. It returns once the listener is closed, and all are served.
func Accept(listener net.Listener, serve func(net.Conn)) {
	var served sync.WaitGroup
	defer served.Wait()
	for {
		switch conn, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // It is out of descriptors, and no event tells when one is free.
		default:
			served.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	}
}
