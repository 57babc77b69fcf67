package claim

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/internal/wire"
)

func holderOf(err error) string {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.HeldBy
	}
	return ""
}

func take(t *testing.T, c *Claim, conversation string) {
	t.Helper()
	if err := c.Take(conversation); err != nil {
		t.Fatal(err)
	}
}

func TestOnePaneHasAConversation(t *testing.T) {
	dir := t.TempDir()
	one, two := &Claim{Dir: dir, Pane: "p1"}, &Claim{Dir: dir, Pane: "p2"}
	take(t, one, "a/b")
	take(t, two, "c")
	if err := two.Take("a/b"); holderOf(err) != "p1" {
		t.Errorf("taking p1's conversation: %v", err)
	}
	if err := one.Take("c"); holderOf(err) != "p2" {
		t.Errorf("p2 lost its own conversation with the refusal: %v", err)
	}
	take(t, one, "d")
	take(t, two, "a/b")
	one.Release()
	two.Release()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}

func TestTheNextHolderSweepsAKilledSidecarsLaunch(t *testing.T) {
	var swept []string
	dir, sweep := t.TempDir(), func(marks ...string) { swept = append(swept, marks...) }
	killed, next := &Claim{Dir: dir, Pane: "p10", Sweep: sweep}, &Claim{Dir: dir, Pane: "p2", Sweep: sweep}
	killed.SetMark("old")
	next.SetMark("new")
	take(t, killed, "a")
	killed.lock.Close()
	take(t, next, "a")
	err := (&Claim{Dir: dir, Pane: "p3"}).Take("a")
	if !slices.Equal(swept, []string{"old"}) || holderOf(err) != "p2" {
		t.Errorf("swept %q, and a third pane got %v", swept, err)
	}
	next.Release()
}
