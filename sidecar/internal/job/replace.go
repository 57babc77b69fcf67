package job

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// transcriptTime is how long an agent that must be killed first has to finish its
// transcript. A command that has ended by then was the agent's own housekeeping.
const transcriptTime = 500 * time.Millisecond

// roles says what the processes of a job are to its agent.
type roles struct {
	// agent is the program, with the wrappers and helpers that it consists of.
	agent []process
	// tools is its MCP servers, language servers and hooks, with all below them.
	tools []process
	// commands is its children that run a shell command in the background.
	commands []process
	// survivors is those commands, what they started, and the job's orphans.
	survivors []process
}

// assignRoles sorts the processes of the job whose program has that id.
//
// An agent talks to a tool server on both its standard input and its output. It
// runs a shell command away from its own terminal, and writes nothing to its input.
func assignRoles(job []process, files openFiles, program int, connector bool) (r roles) {
	i := slices.IndexFunc(job, func(p process) bool { return p.pid == program })
	if i < 0 {
		return roles{survivors: job}
	}
	root := job[i]
	var servers []process
	var visit func(parent process, connector bool)
	visit = func(parent process, connector bool) {
		r.agent = append(r.agent, parent)
		for _, child := range job {
			if child.parent != parent.pid {
				continue
			}
			input := files.of(child.pid, 0)
			served := talksOnStdio(child, files) && input.id != files.of(parent.pid, 0).id
			switch {
			case served && !connector:
				servers = append(servers, child)
			case !served && (child.session != root.session || child.group != root.group && input.kind == nullFile):
				r.commands = append(r.commands, child)
			default:
				visit(child, connector && !served)
			}
		}
	}
	visit(root, connector)
	isAgent, inJob := among(r.agent), among(job)
	r.tools = withDescendants(job, func(p process) bool {
		// A server's wrapper may have exited, and left it an orphan.
		orphan := !inJob(process{pid: p.parent}) && !isAgent(p)
		return among(servers)(p) || orphan && p.session == root.session && talksOnStdio(p, files)
	})
	r.survivors = without(job, slices.Concat(r.agent, r.tools))
	return r
}

func talksOnStdio(p process, files openFiles) bool {
	return files.of(p.pid, 0).isStream() && files.of(p.pid, 1).isStream()
}

// A replacement describes an agent that is being ended while its other processes keep running.
type replacement struct {
	roles
	// drain starts to read what survivors write to the agent, which has exited. The
	// streams stay open for as long as this value is kept.
	drain func()
}

// replace ends the agent. Some agents end their background commands as they exit,
// so an agent that has any is killed before it can do that.
func (l *leader) replace() *replacement {
	look := func() (roles, openFiles) {
		job := ofLaunches(processes(), l.origins())
		files := filesOf(job)
		return assignRoles(job, files, l.pid, l.program.Connector), files
	}
	now, files := look()
	first := now.commands
	if len(first) > 0 {
		time.Sleep(transcriptTime)
		now, files = look()
	}
	r := &replacement{now, holdStreams(now.agent, now.survivors, files)}
	if slices.ContainsFunc(now.commands, among(first)) {
		shield(now.commands, func() {
			// A connector's agent goes first, or it would see the end of its input and exit in order.
			for _, p := range slices.Backward(now.agent) {
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
			}
		})
		return r
	}
	// An orphan may be in the program's process group, so the group is not signalled as one.
	for _, p := range slices.Concat(now.agent, now.tools) {
		if p.group == l.pid {
			l.askToEnd(p.pid)
		}
	}
	return r
}

// remains picks what is left of the agent and its tool servers. That includes
// what the agent started on its terminal as it exited.
func (r *replacement) remains(job []process) []process {
	isAgentOrTool := among(slices.Concat(r.agent, r.tools))
	others := without(job, withDescendants(job, among(r.survivors)))
	return withDescendants(others, func(p process) bool { return isAgentOrTool(p) || p.session == os.Getpid() })
}
