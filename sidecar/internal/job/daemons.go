package job

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// The reasons for which a daemon is spared.
const (
	reasonConnected   = "a process outside the pane is connected to it"
	reasonWindow      = "it has a window that was opened from outside the pane"
	reasonMaybeWindow = "it has a window that may have been opened from outside the pane"
)

// sameCommandTime is how long the command that starts a tmux server may take to open its windows.
const sameCommandTime = 3 * time.Second

// A daemon is a process of the pane's that processes outside the pane use.
type daemon struct {
	process
	reason string
}

type daemons []daemon

// with returns the daemons among the processes, and all that they run. What a
// tmux window left in the background is known by the variable that tmux sets.
func (ds daemons) with(all []process) []process {
	return withDescendants(all, func(p process) bool {
		server, _ := tmuxOf(p)
		return slices.ContainsFunc(ds, func(d daemon) bool { return d.pid == p.pid || d.pid == server })
	})
}

// daemonsInUse picks the daemons among all the processes of a pane. idle has the
// times in which its agent was idle, if they are known.
func daemonsInUse(pane []process, files openFiles, idle []wire.Span) (found daemons) {
	// What runs in a spared daemon is outside the pane, and may use another.
	for {
		inside := without(pane, found.with(pane))
		before := len(found)
		for _, p := range inside {
			reason := windowFromOutside(p, inside, idle)
			if connectedFromOutside(p, inside, files) {
				reason = reasonConnected
			}
			if reason != "" {
				found = append(found, daemon{p, reason})
			}
		}
		if len(found) == before {
			return found
		}
	}
}

// connectedFromOutside reports whether p, or a worker of its, has accepted a
// connection whose other end no process inside the pane has.
//
// A browser's tab keeps a TCP connection to any dev server, so such a connection
// counts only for a server that has detached itself as a daemon does.
func connectedFromOutside(p process, inside []process, files openFiles) bool {
	output := files.of(p.pid, 1)
	detached := p.session == p.pid && !output.isStream() && output.kind != terminalFile
	for _, listener := range files[p.pid] {
		if !listener.listening || listener.kind == tcpSocket && !detached {
			continue
		}
		for _, worker := range withDescendants(inside, among([]process{p})) {
			for _, file := range files[worker.pid] {
				accepted := file.kind == listener.kind && file.address == listener.address && !file.listening
				if accepted && !hasOtherEnd(inside, files, file) {
					return true
				}
			}
		}
	}
	return false
}

func hasOtherEnd(list []process, files openFiles, socket openFile) bool {
	return slices.ContainsFunc(list, func(p process) bool {
		return slices.ContainsFunc(files[p.pid], func(f openFile) bool {
			return f.id == socket.peer || f.peer == socket.id
		})
	})
}

// windowFromOutside returns the reason to spare p, if it is a tmux server with a
// window that is not the pane's own. Such a window needs no connection.
//
// tmux does not record who opened a window. An idle agent opens none. Otherwise a
// window counts as the agent's only if it came with the server, and has the PATH of
// the command that started that. Where there is doubt, the server stays.
func windowFromOutside(p process, inside []process, idle []wire.Span) (reason string) {
	for _, child := range inside {
		server, window := tmuxOf(child)
		if child.parent != p.pid || server != p.pid || window == "" || window == "%0" {
			continue
		}
		if slices.ContainsFunc(idle, func(span wire.Span) bool { return span.Contains(child.started) }) {
			return reasonWindow
		}
		samePath := child.environ.Get("PATH") == p.environ.Get("PATH")
		withServer := samePath && child.started.Sub(p.started) < sameCommandTime
		if len(idle) == 0 || !withServer {
			reason = reasonMaybeWindow
		}
	}
	return reason
}

// tmuxOf returns the process id of the tmux server that p runs under, and tmux's
// id for its terminal. The first that a server makes is %0.
func tmuxOf(p process) (server int, window string) {
	fields := strings.Split(p.environ.Get("TMUX"), ",") // The socket, the server and the session.
	if len(fields) >= 3 {
		server, _ = strconv.Atoi(fields[len(fields)-2])
	}
	return server, p.environ.Get("TMUX_PANE")
}
