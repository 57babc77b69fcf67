package job

import (
	"os"
	"slices"
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestStrays(t *testing.T) {
	marked := launchspec.Environ{launchspec.EnvMark + "=ours"}
	other := launchspec.Environ{launchspec.EnvMark + "=theirs"}
	daemon := launchspec.Environ{launchspec.EnvDaemon + "=sidecar"}
	// No id below may be this process's own, which is always spared.
	self := os.Getpid()
	leader, a, b, c, outside := self+1, self+2, self+3, self+4, self+5
	for _, test := range []struct {
		name   string
		all    []process
		mark   string
		leader int
		want   []int
	}{
		{"by its mark", []process{{a, outside, marked}, {b, outside, other}, {c, outside, nil}}, "ours", 0, []int{a}},
		{"children that cleared their environment", []process{{c, b, nil}, {b, a, nil}, {a, outside, marked}}, "ours", 0, []int{a, b, c}},
		{"each once", []process{{a, leader, marked}, {b, a, marked}}, "ours", leader, []int{a, b}},
		{"below the leader, not the leader", []process{{leader, outside, nil}, {a, leader, nil}}, "ours", leader, []int{a}},
		{"not a sidecar, nor its pane", []process{{a, leader, marked}, {b, a, daemon}, {c, b, other}}, "ours", leader, []int{a}},
		{"not the sweeper", []process{{self, leader, marked}}, "ours", leader, nil},
		{"no mark and no leader match nothing", []process{{a, 0, nil}}, "", 0, nil},
		{"ids reused in a loop", []process{{a, b, marked}, {b, a, nil}}, "ours", 0, []int{a, b}},
	} {
		got := strays(test.all, test.mark, test.leader)
		if slices.Sort(got); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}
