package home

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	t.Chdir("/")
	const inPane = " BERTH_URL=unix:///b/state/supervisor.sock BERTH_PANE_ID=p1 BERTH_TOKEN=t"
	usual := Place{Home: "/h/.local/state/berth", Settings: "/h/.config/berth/config.toml"}
	for environ, want := range map[string]Place{
		"HOME=/h": usual,
		"HOME=/h XDG_STATE_HOME=relative XDG_CONFIG_HOME= BERTH_HOME=": usual,
		"XDG_STATE_HOME=/s XDG_CONFIG_HOME=/c": {
			Home: "/s/berth", Settings: "/c/berth/config.toml",
		},
		"HOME=/h XDG_STATE_HOME=/s BERTH_HOME=/b/": {Home: "/b/state", Settings: "/b/config.toml"},
		"BERTH_HOME=b":               {Home: "/b/state", Settings: "/b/config.toml"},
		"HOME=/h" + inPane:           {"/b/state", usual.Settings, "p1", "t"},
		"BERTH_HOME=/b" + inPane:     {"/b/state", "/b/config.toml", "p1", "t"},
		"BERTH_HOME=/other" + inPane: {Home: "/other/state", Settings: "/other/config.toml"},
	} {
		if got, err := Find(strings.Fields(environ)); got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", environ, got, err, want)
		}
	}
	for _, environ := range []string{"", "HOME=relative"} {
		if got, err := Find(strings.Fields(environ)); err == nil {
			t.Errorf("%q: got %+v", environ, got)
		}
	}
}

// The supervisor and a launcher may know one folder by two paths. The pane must
// keep its token then, since a command without one acts as the person.
func TestFindKnowsThePanesHomeThroughALink(t *testing.T) {
	h := Home(filepath.Join(t.TempDir(), "state"))
	must(t, h.Create())
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(filepath.Dir(string(h)), link))
	got, err := Find([]string{Env + "=" + link, "BERTH_URL=" + h.URL(), "BERTH_PANE_ID=p1", "BERTH_TOKEN=t"})
	if err != nil || got.Pane != "p1" || got.Token != "t" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCreateKeepsOthersOut(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o755))
	must(t, Home(dir).Create())
	info, err := os.Stat(dir)
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func logsOf(h Home) (previous, current string) {
	previousPath, currentPath := h.Logs()
	before, _ := os.ReadFile(previousPath)
	now, _ := os.ReadFile(currentPath)
	return string(before), string(now)
}

func TestAFullLogIsSetAsideAndOneIsKept(t *testing.T) {
	h := Home(t.TempDir())
	for i, want := range [][2]string{{"", "0\n"}, {"", "0\n1\n"}, {"0\n1\n", "2\n"}, {"0\n1\n", "2\n3\n"},
		{"2\n3\n", "4\n"}} {
		_, err := fmt.Fprintln(logFile{h, 4}, i)
		must(t, err)
		if previous, current := logsOf(h); [2]string{previous, current} != want {
			t.Fatalf("after line %d the logs are %q and %q, want %q", i, previous, current, want)
		}
	}
}

func TestWritersThatMeetAFullLogRotateItOnce(t *testing.T) {
	const writers, line = 16, "line\n"
	h := Home(t.TempDir())
	full := strings.Repeat(line, 2*writers)
	log := logFile{h, int64(len(full))}
	_, err := log.Write([]byte(full))
	must(t, err)
	var group sync.WaitGroup
	for range writers {
		group.Go(func() { _, _ = log.Write([]byte(line)) })
	}
	group.Wait()
	if previous, current := logsOf(h); previous != full || current != strings.Repeat(line, writers) {
		t.Errorf("the logs are %q and %q", previous, current)
	}
}

func TestPruneBuildsKeepsThoseInUse(t *testing.T) {
	h := Home(t.TempDir())
	kept := map[string]bool{"current": true, "linked": true, "old": false}
	for build := range kept {
		must(t, os.MkdirAll(h.Path("builds", build), 0o700))
		must(t, os.WriteFile(h.Path("builds", build, "berth"), nil, 0o700))
	}
	must(t, h.PruneBuilds([]string{h.Path("builds", "current", "berth"), "/resolved/builds/linked/berth", ""}))
	for build, want := range kept {
		if _, err := os.Stat(h.Path("builds", build)); (err == nil) != want {
			t.Errorf("%s is kept: %t", build, !want)
		}
	}
}
