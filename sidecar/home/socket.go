package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
)

// longestSocketPath fits sockaddr_un on every system that berth runs on.
const longestSocketPath = 103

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

// Listener returns the socket that [Home.Spawn] handed to this process. It
// accepts connections from this user only.
func Listener() (net.Listener, error) {
	file := os.NewFile(3, "listener")
	defer file.Close()
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, fmt.Errorf("berth starts this part by itself: %w", err)
	}
	return ownerOnly{listener}, nil
}

// Listen takes a socket over from whoever had it, for this user only. Closing
// it leaves the path alone, which may by then be another's.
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
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) {
		uid, err := peerUID(int(fd))
		ok = err == nil && uid == os.Geteuid()
	})
	return ok
}
