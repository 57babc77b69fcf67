package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/launchspec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save writes a file as Gemini does, replacing any link, and backdates it by that much.
func save(t *testing.T, path, content string, ago time.Duration) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path+".tmp", []byte(content), 0o600))
	must(t, os.Chtimes(path+".tmp", time.Time{}, time.Now().Add(-ago)))
	must(t, os.Rename(path+".tmp", path))
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	for name, content := range want {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != content {
			t.Errorf("%s has %q, want %q", filepath.Join(dir, name), got, content)
		}
	}
}

func openIn(t *testing.T, dir, home string) *overlay {
	t.Helper()
	save(t, filepath.Join(dir, ourExtension, "gemini-extension.json"), "ours", 0)
	o, err := openOverlay(dir, home)
	must(t, err)
	return o
}

func TestWhatGeminiSavesReachesThePersonAndOtherPanes(t *testing.T) {
	home := t.TempDir()
	save(t, home+"/dotfiles/settings.json", "old", time.Hour)
	save(t, home+"/.gemini/GEMINI.md", "memory", time.Hour)
	must(t, os.Symlink(home+"/dotfiles/settings.json", home+"/.gemini/settings.json"))
	a, b := openIn(t, t.TempDir(), home), openIn(t, t.TempDir(), home)

	save(t, a.dir+"/.gemini/settings.json", "from a", time.Minute)
	save(t, a.dir+"/.gemini/oauth_creds.json", "login", time.Minute)
	a.sync()
	b.sync()
	wantFiles(t, b.dir, map[string]string{".gemini/settings.json": "from a", ".gemini/oauth_creds.json": "login",
		"dotfiles/settings.json": "from a"})

	save(t, b.dir+"/.gemini/settings.json", "from b", time.Second)
	save(t, b.dir+"/.gemini/extensions/new/bin/server", "installed", 0)
	must(t, os.Remove(b.dir+"/.gemini/oauth_creds.json"))
	must(t, os.Remove(b.dir+"/.gemini/GEMINI.md"))
	must(t, b.close())
	wantFiles(t, a.dir, map[string]string{".gemini/settings.json": "from b"})
	must(t, a.close())
	wantFiles(t, home, map[string]string{
		"dotfiles/settings.json": "from b", ".gemini/extensions/new/bin/server": "installed",
		".gemini/GEMINI.md":        "memory",
		".gemini/oauth_creds.json": "", ourExtension + "/gemini-extension.json": "",
	})
}

func TestTheNextLaunchCarriesBackWhatACrashLeft(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	openIn(t, dir, home)
	save(t, dir+"/.gemini/oauth_creds.json", "login", time.Hour)
	save(t, dir+"/.gemini/settings.json", "stale", time.Hour)
	save(t, home+"/.gemini/settings.json", "edited since", time.Minute)
	o := openIn(t, dir, home)
	want := map[string]string{".gemini/oauth_creds.json": "login", ".gemini/settings.json": "edited since"}
	wantFiles(t, dir, want)

	must(t, os.RemoveAll(dir)) // That is no logout.
	must(t, o.close())
	wantFiles(t, home, want)
}

func TestWhatAKilledSidecarLeftIsRecovered(t *testing.T) {
	home, files := t.TempDir(), t.TempDir()
	o := openIn(t, launchspec.Gemini{}.Overlay(files), home)
	save(t, o.dir+"/.gemini/oauth_creds.json", "login", 0)
	save(t, o.dir+"/.gemini/policies/auto-saved.toml", "always", 0)
	must(t, recoverFiles(files))
	wantFiles(t, home,
		map[string]string{".gemini/oauth_creds.json": "login", ".gemini/policies/auto-saved.toml": "always"})

	must(t, os.Remove(home+"/.gemini/oauth_creds.json")) // A logout without berth.
	openIn(t, o.dir, home)
	wantFiles(t, home, map[string]string{".gemini/oauth_creds.json": ""})
}

// age backdates a folder, so that it counts as fully written.
func age(t *testing.T, dir string) {
	t.Helper()
	must(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Minute)))
}

func TestANewFolderIsSharedWhileGeminiRuns(t *testing.T) {
	home := t.TempDir()
	a, b := openIn(t, t.TempDir(), home), openIn(t, t.TempDir(), home)
	want := map[string]string{}
	for name, o := range map[string]*overlay{".gemini/policies/a.toml": a, ".gemini/policies/b.toml": b} {
		want[name] = name
		save(t, filepath.Join(o.dir, name), name, 0)
		age(t, o.dir+"/.gemini/policies")
	}
	a.sync()
	b.sync()
	wantFiles(t, home, want)
	wantFiles(t, a.dir, want)
}

func TestExtensionsAreUpdatedAndUninstalled(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"updated/" + installRecord, "updated/dropped", "uninstalled/" + installRecord,
		"written/code"} {
		save(t, filepath.Join(home, extensions, name), "old", time.Hour)
	}
	o := openIn(t, t.TempDir(), home)
	theirs, ours := filepath.Join(home, extensions), filepath.Join(o.dir, extensions)
	must(t, os.Mkdir(ours+"/updated.lock", 0o700))
	for _, name := range []string{"updated", "uninstalled", "written"} {
		must(t, os.Remove(filepath.Join(ours, name)))
	}
	o.sync()
	wantFiles(t, theirs, map[string]string{"updated/dropped": "old", "uninstalled/" + installRecord: "",
		"written/code": "old"})

	must(t, os.Mkdir(ours+"/updated", 0o700))
	save(t, ours+"/updated/"+installRecord, "new", 0)
	must(t, os.Remove(ours+"/updated.lock"))
	save(t, filepath.Join(o.dir, enablement), `["!`+o.dir+`/*"]`, 0)
	must(t, o.close())
	wantFiles(t, theirs, map[string]string{"updated/" + installRecord: "new", "updated/dropped": "",
		filepath.Base(enablement): `["!` + home + `/*"]`})
}

func TestALinkToWhatCannotBeWrittenIsReplaced(t *testing.T) {
	home := t.TempDir()
	// No temporary file fits beside so long a name, whoever runs the test.
	fixed := filepath.Join(t.TempDir(), strings.Repeat("n", 255))
	must(t, os.WriteFile(fixed, nil, 0o400))
	age(t, fixed)
	must(t, os.Mkdir(home+"/.gemini", 0o700))
	must(t, os.Symlink(fixed, home+"/.gemini/settings.json"))
	o := openIn(t, t.TempDir(), home)
	save(t, o.dir+"/.gemini/settings.json", "saved", 0)
	must(t, o.close())
	wantFiles(t, home, map[string]string{".gemini/settings.json": "saved"})
}
