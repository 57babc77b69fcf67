package records

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) Store { return Store{Home: home.Home(t.TempDir())} }

func plant(t *testing.T, s Store, pane, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(s.path(pane)), 0o700))
	must(t, os.WriteFile(s.path(pane), []byte(content), 0o600))
}

// sample is what testdata/format1.json holds.
func sample() Record {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return Record{
		Version: 1, Pane: "p7", Tab: "t3", Name: "review", Profile: "claude", Args: []string{"--model", "opus"},
		Dir:      "/project",
		OpenedBy: "p2", Depth: 1, Created: at, Used: at, Selected: at,
		Launch: Launch{
			Kind: "claude", Settings: "/berth/config.toml", Grant: api.GrantTab, EnvMode: launchspec.EnvSecrets,
			Tools:     true,
			TokenHash: "hash", Mark: "mark", Binary: "/berth/state/builds/0123456789abcdef/berth", SidecarPID: 100,
		},
		Status: sidecar.Status{Seq: 9, State: sidecar.Idle, Since: at, PID: 102, Clients: 1,
			Conversation: launchspec.Conversation{
				ID: "conversation", Saved: true, Transcript: "/claude/projects/-project/conversation.jsonl",
				ConfigDir: "/claude", Mode: launchspec.Mode{PermissionMode: "plan"},
			}},
	}
}

func wantOnlyTheSample(t *testing.T, s Store) {
	t.Helper()
	if all, unread := s.Load(); len(unread) > 0 || !reflect.DeepEqual(all, []Record{sample()}) {
		t.Errorf("got %+v, %v\nwant %+v", all, unread, sample())
	}
}

// The file stands for the records on people's disks, so it is never edited.
func TestFormat1StillLoads(t *testing.T) {
	content, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	s := newStore(t)
	plant(t, s, "p7", string(content))
	wantOnlyTheSample(t, s)
}

func TestSaveKeepsAllButWhatMayQuoteASecret(t *testing.T) {
	s, record := newStore(t), sample()
	record.Version, record.Status.Question, record.Status.LastScreen = 0, "a question",
		&sidecar.Screen{Text: "a screen"}
	must(t, s.Save(record))
	wantOnlyTheSample(t, s)
	info, err := os.Stat(s.path(record.Pane))
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestADamagedRecordIsSetAside(t *testing.T) {
	for _, content := range []string{
		"", `{"version": 1, "pane": "p`, `{"version": 1, "pane": 1}`, `{"version": 1, "pane": "p7"}`, "null",
	} {
		s := newStore(t)
		must(t, s.Save(sample()))
		plant(t, s, "p8", content)
		for range 2 {
			all, unread := s.Load()
			if len(all) != 2 || len(unread) > 0 || all[0].Salvaged() || !all[1].Salvaged() || all[1].Opening {
				t.Errorf("%q: got %+v and %v, want the sample and a stand-in", content, all, unread)
			}
		}
		if kept, err := os.ReadFile(aside(s.path("p8"))); err != nil || string(kept) != content {
			t.Errorf("%q was set aside as %q: %v", content, kept, err)
		}
	}
}

func TestANewerRecordCostsOnlyItself(t *testing.T) {
	s := newStore(t)
	must(t, s.Save(sample()))
	plant(t, s, "p8", `{"version": 99}`)
	all, unread := s.Load()
	if len(all) != 1 || len(unread) != 1 || !strings.Contains(unread["p8"].Error(), "format 99") {
		t.Errorf("got %d records and %v", len(all), unread)
	}
	if ids := s.UsedIDs(all); ids.NextPane() != "p9" {
		t.Error("its id would be used again")
	}
}

func TestIDsCountUpAndOutliveTheirPanes(t *testing.T) {
	s := newStore(t)
	must(t, s.Save(Record{Pane: "p10", Tab: "t4"}))
	must(t, s.Save(Record{Pane: "p9", Tab: "t2"}))
	all, _ := s.Load()
	if len(all) != 2 || all[0].Pane != "p9" {
		t.Fatalf("got %+v, want p9 and then p10", all)
	}
	must(t, s.Remove("p10", s.UsedIDs(all)))
	all, _ = s.Load()
	ids := s.UsedIDs(all)
	if got := []string{ids.NextPane(), ids.NextTab()}; len(all) != 1 || !slices.Equal(got, []string{"p11", "t5"}) {
		t.Errorf("%d records are left, and the next ids are %q", len(all), got)
	}
}

func TestIsID(t *testing.T) {
	for text, want := range map[string]bool{
		"p1": true, "t20": true, "": false, "p": false, "p1a": false, "p1a1": false, "P1": false, "x1": false,
	} {
		if IsID(text) != want {
			t.Errorf("%q is an id: %t", text, !want)
		}
	}
}

func TestTellReportsOnlyAChange(t *testing.T) {
	s := newStore(t)
	for i, step := range []struct {
		profile, withheld string
		news              bool
	}{
		{"claude", "", false}, {"claude", "A", true}, {"claude", "A", false}, {"shell", "A", true},
		{"claude", "A B", true}, {"claude", "", true}, {"claude", "A B", true}, {"shell", "A", false},
	} {
		if got := s.NoteWithheld(step.profile, strings.Fields(step.withheld)); got != step.news {
			t.Errorf("step %d, %+v: got %t", i, step, got)
		}
	}
}
