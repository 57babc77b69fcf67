package job

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of the times in /proc, on every architecture that berth runs on.
const clockTick = 10 * time.Millisecond

// adoptOrphans keeps a process that left its parent among our descendants, and
// reports whether it can.
func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

func processes() []process {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	boot := time.Now().Add(-time.Duration(uptime.Nano()))
	var all []process
	for _, pid := range numbersIn("/proc") {
		p, ok := readStat(pid, boot)
		if ok {
			environ, _ := os.ReadFile(procPath(pid, "environ"))
			p.environ = strings.Split(string(environ), "\x00")
			all = append(all, p)
		}
	}
	return all
}

func readStat(pid int, boot time.Time) (_ process, alive bool) {
	const state, parent, group, session, started = 0, 1, 2, 3, 19
	stat, _ := os.ReadFile(procPath(pid, "stat"))
	// The fields follow the command's name, which is free text.
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if len(fields) <= started || fields[state] == "Z" {
		return process{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field])
		return n
	}
	return process{
		pid: pid, parent: number(parent), group: number(group), session: number(session),
		name: string(stat[bytes.IndexByte(stat, '(')+1 : nameEnd]),
		// The kernel rounds down, which could move a start from an idle time into the turn before it.
		started: boot.Add(time.Duration(number(started)+1) * clockTick),
	}, true
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// numbersIn returns the names in a folder that are numbers.
func numbersIn(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
