package opencode

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

func TestATurnKeepsItsNameThroughOpenCodesUndoAndRedo(t *testing.T) {
	all := []turnlist.Entry{
		{ID: "a", At: turnlist.Millis(10)}, {ID: "b", At: turnlist.Millis(20)}, {ID: "c", At: turnlist.Millis(30)},
	}
	x := turnlist.List{Turns: all}
	for _, shown := range []int{2, 1, 2, 3} {
		x = withIDs(all[:shown], x)
		if !slices.Equal(x.Turns, all[:shown]) {
			t.Fatalf("with %d turns shown the list is %v", shown, x.Turns)
		}
	}
	x = withIDs([]turnlist.Entry{{At: turnlist.Millis(10)}, {At: turnlist.Millis(40)}}, withIDs(all[:1], x))
	if id := x.Turns[1].ID; id == "b" || id == "c" || len(x.Undone) > 0 {
		t.Errorf("a new turn in place of the undone ones gives %+v", x)
	}
}

func TestADatabaseOfAnUnknownShapeRefusesACopyAndLeavesTheTurnsListed(t *testing.T) {
	for name, change := range map[string]string{
		"another table":   `ALTER TABLE message RENAME TO entry`,
		"an unused table": `DELETE FROM message`,
		"another role":    `UPDATE message SET data = json_set(data, '$.role', 'person')`,
		"another part":    `UPDATE part SET data = json_set(data, '$.type', 'words')`,
		"another place":   `DELETE FROM session`,
	} {
		s := newStore(t)
		c := s.conversation("a")
		c.Transcript = lists.Path(t.TempDir(), "a")
		known := []turnlist.Entry{{ID: "one", At: turnlist.Millis(10)}, {ID: "two", At: turnlist.Millis(20)}}
		s.check(turnlist.List{Turns: known}.Write(c.Transcript))
		s.prompt("a", 10, textPart("one"))
		s.prompt("a", 20, textPart("two"))
		s.check(must(readConversation(c)).CanRewind(1))
		s.exec(change)
		read := must(readConversation(c))
		if _, err := read.Rewind(2); err == nil || read.CanRewind(1) == nil || len(read.Turns) != 2 {
			t.Errorf("with %s there are %d turns, and a copy gives %v", name, len(read.Turns), err)
		}
	}
}

func TestAConversationWithoutKnownTurnsIsCopiedWhole(t *testing.T) {
	s := newStore(t)
	c := s.conversation("a")
	c.Transcript = lists.Path(t.TempDir(), "a")
	s.check(turnlist.List{}.Write(c.Transcript))
	s.prompt("a", 10, `{"type":"words","text":"one"}`)
	if copied := must(must(readConversation(c)).Rewind(0)); copied.ForkOf != "a" {
		t.Errorf("the copy is %+v", copied)
	}
}

// A loadWatcher is a pane that notes whether its agent was ended.
type loadWatcher struct {
	agent.Pane
	failed bool
}

func (w *loadWatcher) Fail(string)      { w.failed = true }
func (*loadWatcher) HistoryLoaded()     {}
func (*loadWatcher) Claim(string) error { return nil }

func TestACopyMustHaveExactlyTheTurnsThatWereKept(t *testing.T) {
	path := lists.Path(t.TempDir(), "copy")
	if err := (turnlist.List{Turns: make([]turnlist.Entry, 2)}).Write(path); err != nil {
		t.Fatal(err)
	}
	for turns, fails := range map[string]bool{`null`: true, `[{}]`: true, `[{},{}]`: false, `[{},{},{}]`: true} {
		pane, d, m := &loadWatcher{}, &driver{}, message{Session: "new"}
		d.run.Pane, d.run.Conversation = pane, launchspec.Conversation{ForkOf: "a", Transcript: path}
		if err := json.Unmarshal([]byte(turns), &m.Turns); err != nil {
			t.Fatal(err)
		}
		if err := d.checkConversation(m); pane.failed != fails {
			t.Errorf("a copy with the turns %s gives %v", turns, err)
		}
	}
}
