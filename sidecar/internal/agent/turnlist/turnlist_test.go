package turnlist

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/launchspec"
)

func TestTheStoredFormatsAreWrittenAsTheyWereRead(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC)
	for _, stored := range []string{
		`{"version":1,"dir":"/p","forks":true,` +
			`"turns":[{"id":"a","prompt":"one","at":"2026-01-02T03:04:05.006Z","reply":"r"}],"overrun":true}`,
		`{"version":1,"dir":"/p","turns":[{"id":"a","prompt":"one","at":1767323045006}],` +
			`"undone":[{"id":"b","prompt":"two","at":1767323046000}]}`,
	} {
		path := filepath.Join(t.TempDir(), "list")
		written := os.WriteFile(path, []byte(stored), 0o600)
		list, err := Read(path)
		if err := errors.Join(written, err, list.Write(path)); err != nil {
			t.Fatal(err)
		}
		if again, _ := os.ReadFile(path); string(again) != stored {
			t.Errorf("%s became %s", stored, again)
		}
		if turns := list.Transcript().Turns; len(turns) != 1 || turns[0].IDs[0] != "a" || !turns[0].At.Equal(at) {
			t.Errorf("%s has the turns %+v", stored, turns)
		}
		if first := list.First(0); len(first.Turns)+len(first.Undone) > 0 || first.Overrun || first.Dir != "/p" {
			t.Errorf("a copy without turns is %+v", first)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(path, []byte(`{"version":2,"turns":[{"id":"a"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if list, err := Read(path); !strings.Contains(fmt.Sprint(err), "format 2") || list.Turns != nil {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestDiscardRemovesOnlyItsOwnLists(t *testing.T) {
	const ours, theirs Suffix = ".ours.json", ".theirs.json"
	dir := t.TempDir()
	for suffix, stays := range map[Suffix]bool{ours: false, theirs: true} {
		path := suffix.Path(dir, "../an/id")
		if err := (List{}).Write(path); err != nil || filepath.Dir(path) != dir {
			t.Fatal(path, err)
		}
		ours.Discard(launchspec.Conversation{Transcript: path})
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: %v", path, err)
		}
	}
}
