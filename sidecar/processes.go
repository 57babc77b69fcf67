package sidecar

import "github.com/berth/berth/sidecar/internal/job"

// A LiveProcess is a process on this machine. Its Argv has at least one word.
type LiveProcess = job.Process

// ProcessTree returns a process and all below it, each after its parent.
func ProcessTree(pid int) []LiveProcess { return job.Tree(pid) }

// EndProcesses ends the processes that match, and all below them. It returns once they are gone.
func EndProcesses(matches func(LiveProcess) bool) { job.EndMatching(matches) }
