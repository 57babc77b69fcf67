package hosts

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/hashicorp/yamux"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
)

// This file runs a program on a host for a command on this machine. One stream of the channel is divided into
// four, each with its own flow control, so that input which the program never reads holds up no signal.

// An execRequest opens the control stream. The caller's events follow it, and an execResult comes back.
type execRequest struct {
	Shell sidecar.Shell
	// Argv is in bytes, since an argument need not be UTF-8.
	Argv     [][]byte
	Terminal *sidecar.Size
	// ErrApart is set unless standard error is the terminal.
	ErrApart bool
}

type execResult struct {
	Code  int
	Error string
}

type execStreams struct{ control, in, out, err net.Conn }

// divide opens or accepts the streams, which both ends do in the same order.
func divide(next func() (net.Conn, error)) (s execStreams, err error) {
	for _, stream := range []*net.Conn{&s.control, &s.in, &s.out, &s.err} {
		if err == nil {
			*stream, err = next()
		}
	}
	return s, err
}

// nested leaves it to the channel to notice a dead link. The caller may be stopped for any time.
func nested() *yamux.Config {
	config := multiplexing(1 << 62)
	config.EnableKeepAlive, config.StreamOpenTimeout, config.StreamCloseTimeout = false, 0, 0
	return config
}

// Exec is [sidecar.Shell.RunFor] on the host. The program ends if this process or the link does.
func (l Link) Exec(
	ctx context.Context, shell sidecar.Shell, caller sidecar.ShellCaller, argv []string,
) (code int, _ error) {
	conn, err := l.open(ctx, execHandler{}.name())
	if err != nil {
		return 1, err
	}
	defer conn.Close()
	return execOver(conn, l.Name, shell, caller, argv)
}

func execOver(
	conn net.Conn, host string, shell sidecar.Shell, caller sidecar.ShellCaller, argv []string,
) (code int, _ error) {
	lost := &Unreachable{host, "the link dropped, which ends the command there"}
	session, err := yamux.Client(conn, nested())
	if err != nil {
		return 1, err
	}
	defer session.Close()
	streams, err := divide(session.Open)
	if err != nil {
		return 1, lost
	}
	request := execRequest{Shell: shell, Terminal: caller.Terminal, ErrApart: caller.Err != nil}
	for _, word := range argv {
		request.Argv = append(request.Argv, []byte(word))
	}
	control := withLines(streams.control)
	go func() {
		for err := control.send(request); err == nil; {
			select {
			case event := <-caller.Events:
				err = control.send(event)
			case <-session.CloseChan():
				return
			}
		}
	}()
	go func() {
		_, _ = io.Copy(streams.in, caller.In) // Input that cannot be read has ended.
		streams.in.Close()
	}()

	unwritten := make(chan error, 2)
	show := func(to io.Writer, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil && !session.IsClosed() {
			unwritten <- err
			session.Close()
		}
	}
	var showing sync.WaitGroup
	showing.Go(func() { show(caller.Out, streams.out) })
	if caller.Err != nil {
		showing.Go(func() { show(caller.Err, streams.err) })
	}
	var result execResult
	err = control.receive(&result)
	showing.Wait()
	switch {
	case len(unwritten) > 0:
		return 1, <-unwritten
	case err != nil:
		return 1, lost
	case result.Error != "":
		return result.Code, fmt.Errorf("on the host %s, %s", host, result.Error)
	}
	return result.Code, nil
}

// execHandler is the host's end of [Link.Exec].
type execHandler struct{}

func (execHandler) name() string { return "exec" }

func (execHandler) serve(ctx context.Context, _ home.Home, conn net.Conn) {
	session, err := yamux.Server(conn, nested())
	if err != nil {
		return
	}
	defer session.Close()
	streams, err := divide(session.Accept)
	var request execRequest
	control := json.NewDecoder(streams.control)
	if err != nil || control.Decode(&request) != nil || len(request.Argv) == 0 {
		return
	}
	var argv []string
	for _, word := range request.Argv {
		argv = append(argv, string(word))
	}
	events := make(chan sidecar.ShellEvent, 16)
	caller := sidecar.ShellCaller{In: streams.in, Out: streams.out, Terminal: request.Terminal, Events: events}
	if request.ErrApart {
		caller.Err = streams.err
	}
	ctx, hungUp := context.WithCancel(ctx)
	go func() {
		defer hungUp()
		for event := (sidecar.ShellEvent{}); control.Decode(&event) == nil; event = (sidecar.ShellEvent{}) {
			wait.Offer(events, event)
		}
	}()

	var result execResult
	result.Code, err = request.Shell.RunFor(ctx, caller, argv)
	if err != nil {
		result.Error = err.Error()
	}
	streams.out.Close()
	streams.err.Close()
	_ = json.NewEncoder(streams.control).Encode(result) // The caller may have gone.
	<-ctx.Done()                                        // It hangs up once it has read all the output.
}
