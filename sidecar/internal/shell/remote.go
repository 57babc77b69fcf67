package shell

import (
	"context"
	"io"
	"os"
	"syscall"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A Caller is the standard files and the signals of a process on another machine.
type Caller struct {
	In       io.Reader
	Out, Err io.Writer
	// Terminal is set if In and Out are a terminal. Err is then nil if it is that terminal too.
	Terminal *wire.Size
	Events   <-chan Event
}

// An Event is a signal that the caller got, or else the new size of its terminal.
type Event struct {
	Signal syscall.Signal `json:"signal,omitempty"`
	Size   wire.Size      `json:"size,omitzero"`
}

// RunFor runs a program as if the caller had become it. It returns the exit code, with an error too.
func (s Shell) RunFor(ctx context.Context, caller Caller, argv []string) (code int, _ error) {
	path, code, err := s.find(argv[0])
	if err != nil {
		return code, err
	}
	if argv[0][0] == '-' || argv[0][0] == '~' { // sh would not find these by itself.
		argv = append([]string{path}, argv[1:]...)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	in, out, errs, err := openChannels(caller)
	defer closeAll(in.ours, out.ours, errs.ours)
	var running *group
	if err == nil {
		cmd := s.command(argv)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = in.theirs, out.theirs, errs.theirs
		cmd.SysProcAttr.Setctty = caller.Terminal != nil
		running, err = start(ctx, cmd)
	}
	closeAll(in.theirs, out.theirs, errs.theirs)
	if err != nil {
		return 1, err
	}
	defer running.release()

	if caller.Terminal != nil { // An interactive shell ignores SIGTERM, and ends its jobs at a hang-up.
		context.AfterFunc(ctx, func() { out.ours.Close() })
	}
	go func() {
		_, _ = io.Copy(in.ours, caller.In) // The program need not read it all.
		if caller.Terminal == nil {
			in.ours.Close()
		}
	}()
	finishOut, finishErr := copyOutput(caller.Out, out.ours, cancel), func() {}
	if caller.Err != nil {
		finishErr = copyOutput(caller.Err, errs.ours, cancel)
	}
	go running.follow(caller.Events, out.ours)
	code = running.wait(ctx)
	finishOut()
	finishErr()
	return code, context.Cause(ctx)
}

// follow passes events on until the command has exited.
func (g *group) follow(events <-chan Event, terminal *os.File) {
	for {
		select {
		case <-g.exited:
			return
		case event := <-events:
			if event.Signal != 0 {
				g.signal(event.Signal)
			} else {
				console.SetSize(terminal, event.Size)
			}
		}
	}
}

// A channel is the two ends of one of a program's standard files.
type channel struct{ ours, theirs *os.File }

// openChannels returns what it has opened even with an error.
func openChannels(caller Caller) (in, out, errs channel, err error) {
	if caller.Terminal != nil {
		in.ours, in.theirs, err = console.OpenPTY(*caller.Terminal)
		out = in
	} else {
		in.theirs, in.ours, err = os.Pipe()
		if err == nil {
			out.ours, out.theirs, err = os.Pipe()
		}
	}
	errs = out
	if err == nil && caller.Err != nil {
		errs.ours, errs.theirs, err = os.Pipe()
	}
	return in, out, errs, err
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}
