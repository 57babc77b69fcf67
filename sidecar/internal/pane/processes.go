package pane

import (
	"fmt"
	"slices"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// processes is what a pane knows of the processes that its programs left.
type processes struct {
	mu        sync.Mutex
	survivors job.Survivors
	// heir is the pane that has taken the survivors over, if any.
	heir string
	// swept says what became of those that have been ended or spared.
	swept wire.Swept
}

func (ps *processes) keep(more job.Survivors) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.survivors = append(ps.survivors.Living(), more...)
}

// end ends the survivors of all launches.
func (ps *processes) end(idle []wire.Span) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	swept := ps.survivors.End(idle)
	ps.survivors = nil
	ps.swept.Ended = append(ps.swept.Ended, swept.Ended...)
	ps.swept.Spared = append(ps.swept.Spared, swept.Spared...)
}

func (ps *processes) result() wire.Swept {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.swept
}

// settleProcesses deals with what a program has left, as soon as it has exited.
func (r *run) settleProcesses(left job.Survivors) {
	p := r.pane
	if r.chat != nil && len(left) > 0 {
		defer r.chat.stopReading()
	}
	p.mu.Lock()
	retained := r.retained
	p.mu.Unlock()
	if retained && !r.replaced.Load() { // The launch has failed, and the pane goes on without it.
		left.End(p.journal.idleSpans())
		return
	}
	p.processes.keep(left)
	if !retained {
		p.processes.end(p.journal.idleSpans())
	}
}

// showSpared tells whoever watches a pane end which of its processes go on.
func (p *pane) showSpared() {
	for _, spared := range p.processes.result().Spared {
		p.console.Print(fmt.Sprintf("berth: spared %q (%d): %s", spared.Name, spared.PID, spared.Reason))
	}
}

// withEnded adds to a sweep the processes that went with the program before it.
func withEnded(swept wire.Swept, before []wire.Process) wire.Swept {
	gone := slices.DeleteFunc(before, func(process wire.Process) bool {
		same := func(other wire.Process) bool { return other.PID == process.PID }
		return job.Alive(process.PID) || slices.ContainsFunc(swept.Ended, same)
	})
	swept.Ended = append(gone, swept.Ended...)
	return swept
}

// runsAgentAsChild reports whether a kind's program is a connector, which starts the agent's own CLI.
func runsAgentAsChild(kind launchspec.Kind) bool {
	_, acp := kind.(launchspec.ACP)
	twin := kind.Traits().Twin
	return acp && (twin == launchspec.Claude{} || twin == launchspec.Codex{})
}
