package transcript

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/berth/berth/sidecar/internal/agent"
)

const newID = "99999999-9999-4999-8999-999999999999"

func copyOf(t *testing.T, from *Transcript, keep int, id string) string {
	t.Helper()
	path, err := from.Copy(keep, id)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryCopyOfRealTranscripts(t *testing.T) {
	for name := range recorded {
		before := content(t, "testdata/"+name+".jsonl")
		_, rest, _ := strings.Cut(before, `"sessionId":"`)
		oldID := rest[:len(newID)]
		path := save(t, before)
		original := read(t, path)
		turns, longer := original.Turns, original
		for keep := len(turns); keep > 0; keep-- {
			id := uuid.NewString()
			direct := copyOf(t, original, keep, id)
			longer = read(t, copyOf(t, longer, keep, uuid.NewString()))
			for _, got := range [][]agent.Turn{read(t, direct).Turns, longer.Turns} {
				if !slices.EqualFunc(got, turns[:keep], sameTurn) {
					t.Errorf("%s, keeping %d: got %v", name, keep, got)
				}
			}
			kept, _, _ := strings.Cut(content(t, direct),
				`{"type":"last-prompt","leafUuid":"`+original.histories[keep].leaf+`","explicit"`)
			if strings.Contains(kept, oldID) || !strings.HasPrefix(before, strings.ReplaceAll(kept, id, oldID)) {
				t.Errorf("%s, keeping %d: the copy is not the original's start under the new id", name, keep)
			}
		}
		if content(t, path) != before {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestCopyChangesOnlyTheRecordsOwnID(t *testing.T) {
	line := func(id string) string {
		return `{"type":"assistant","a":"sessionId","b":"\\\"{","message":{"input":{"sessionId":"old"}},` +
			`"c":["sessionId"], "sessionId" : "` + id + `","uuid":"r","parentUuid":"a"}`
	}
	path := save(t, prompt("a", ""), line("old"))
	if err := os.Chmod(path, 0o664); err != nil {
		t.Fatal(err)
	}
	copied := copyOf(t, read(t, path), 1, newID)
	want := prompt("a", "") + line(newID) + "\n" +
		`{"type":"last-prompt","leafUuid":"r","explicit":true,"sessionId":"` + newID + "\"}\n"
	if got := content(t, copied); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if info, err := os.Stat(filepath.Join(filepath.Dir(path), newID+".jsonl")); err != nil || info.Mode() != 0o664 {
		t.Errorf("beside the original is %v, %v; want a file of its mode", info, err)
	}
}

func TestCopyWhileTheOriginalGrows(t *testing.T) {
	start, next := prompt("a", "")+reply("r", "a"), prompt("b", "r")
	path := save(t, start, next[:30])
	original := read(t, path)
	if err := os.WriteFile(path, []byte(start+next), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := promptsOf(read(t, copyOf(t, original, 1, newID))); !slices.Equal(got, []string{"a"}) {
		t.Errorf("the copy has %q, want what was read", got)
	}
}

func TestCopyKeepsWhatPrecedesTheFirstTurn(t *testing.T) {
	summary := `{"type":"user","uuid":"s","isCompactSummary":true}` + "\n"
	got := content(t, copyOf(t, read(t, save(t, summary, prompt("a", "s"))), 0, newID))
	if !strings.HasPrefix(got, summary+`{"type":"last-prompt","leafUuid":"s"`) {
		t.Errorf("got %s", got)
	}
}

func TestCopyRefusesAndLeavesNothing(t *testing.T) {
	path := save(t, prompt("a", ""), prompt("b", "a"))
	original := read(t, path)
	taken := copyOf(t, original, 1, newID)
	before := content(t, taken)

	if _, err := original.Copy(2, newID); !errors.Is(err, fs.ErrExist) || content(t, taken) != before {
		t.Errorf("an id in use: got %v", err)
	}
	if _, err := original.Copy(0, uuid.NewString()); !errors.Is(err, ErrEmpty) {
		t.Errorf("no turn: got %v", err)
	}
	for keep, id := range map[int]string{-1: uuid.NewString(), 3: uuid.NewString(), 1: "../elsewhere"} {
		if _, err := original.Copy(keep, id); err == nil {
			t.Errorf("Copy(%d, %q) succeeded", keep, id)
		}
	}
	if err := os.WriteFile(path, []byte(prompt("a", "")+prompt("c", "a")), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := original.Copy(2, uuid.NewString()); !errors.Is(err, errRewritten) {
		t.Errorf("a rewritten original: got %v", err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}

// sameTurn ignores NoReply, which a turn gains when it becomes the last one of a copy.
func sameTurn(a, b agent.Turn) bool {
	a.NoReply = b.NoReply
	return reflect.DeepEqual(a, b)
}
