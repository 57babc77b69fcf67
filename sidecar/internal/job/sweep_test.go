package job

import (
	"os"
	"slices"
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestTheProcessesOfALaunchAreFound(t *testing.T) {
	marked := launchspec.Environ{launchspec.EnvMark + "=ours"}
	other := launchspec.Environ{launchspec.EnvMark + "=theirs"}
	daemon := launchspec.Environ{launchspec.EnvDaemon + "=sidecar"}
	// No id below may be this process's own, which is always spared.
	self := os.Getpid()
	leader, a, b, c, outside := self+1, self+2, self+3, self+4, self+5
	of := func(pid, parent int, environ launchspec.Environ) process {
		return process{pid: pid, parent: parent, environ: environ}
	}
	for _, test := range []struct {
		name   string
		all    []process
		mark   string
		leader int
		want   []int
	}{
		{"by its mark", []process{of(a, outside, marked), of(b, outside, other), of(c, outside, nil)},
			"ours", 0, []int{a}},
		{"children that cleared their environment", []process{of(c, b, nil), of(b, a, nil), of(a, outside, marked)},
			"ours", 0, []int{a, b, c}},
		{"each once", []process{of(a, leader, marked), of(b, a, marked)}, "ours", leader, []int{a, b}},
		{"below the leader, not the leader", []process{of(leader, outside, nil), of(a, leader, nil)},
			"ours", leader, []int{a}},
		{"not a sidecar, nor its pane", []process{of(a, leader, marked), of(b, a, daemon), of(c, b, other)},
			"ours", leader, []int{a}},
		{"not the sweeper", []process{of(self, leader, marked)}, "ours", leader, nil},
		{"no mark and no leader match nothing", []process{of(a, 0, nil)}, "", 0, nil},
		{"ids reused in a loop", []process{of(a, b, marked), of(b, a, nil)}, "ours", 0, []int{a, b}},
	} {
		var got []int
		for _, p := range ofLaunches(test.all, []origin{{Mark: test.mark, Leader: test.leader}}) {
			got = append(got, p.pid)
		}
		slices.Sort(got)
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}
