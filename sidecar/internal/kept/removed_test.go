package kept

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/home"
)

func TestAnOldSetLastsSevenDaysFromItsPanesRemoval(t *testing.T) {
	h := home.Home(t.TempDir())
	own, removed := OfPane(h, "p1"), OfRemoved(h, "p1")
	old := filepath.Join(string(own), "20200101-120000.000") // It has no note.
	if err := errors.Join(os.MkdirAll(old, 0o700), os.WriteFile(old+"/file", []byte("mine"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := own.MoveTo(removed, "/project"); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		age  time.Duration
		sets int
	}{{0, 1}, {167 * time.Hour, 1}, {169 * time.Hour, 0}} {
		if test.age > 0 {
			if err := os.Chtimes(string(removed), time.Time{}, time.Now().Add(-test.age)); err != nil {
				t.Fatal(err)
			}
		}
		if err := PruneRemoved(h); err != nil {
			t.Fatal(err)
		}
		sets, err := removed.Sets()
		if err != nil || len(sets) != test.sets {
			t.Fatalf("after %v the shelf has %v (%v)", test.age, sets, err)
		}
		for _, set := range sets {
			content, _ := os.ReadFile(set.Path + "/file")
			if set.Dir != "/project" || string(content) != "mine" {
				t.Errorf("%+v has %q", set, content)
			}
		}
	}
}
