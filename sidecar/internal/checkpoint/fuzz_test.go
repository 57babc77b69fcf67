package checkpoint

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The last rule of an ignore file decides, whatever stands before it.
func FuzzIgnore(f *testing.F) {
	f.Add("\uFEFF*.o\r\n!/a/**/b/\n[[:alpha:]-]x\\ \n", "a/c/b")
	f.Add("[^/]*\n\\\n[a-\n/", "x/y.o")
	f.Fuzz(func(t *testing.T, text, path string) {
		if !filepath.IsLocal(path) || filepath.Clean(path) != path {
			return
		}
		own := rules{}.with("", text)
		if isFolder := strings.HasSuffix(text, "\n"); own.ignore(path, isFolder) != own.with("",
			text).ignore(path, isFolder) {
			t.Fatal("the same rules, given twice, decide otherwise")
		}
		if !own.with("", "*").ignore(path, false) || own.with("", "!*").ignore(path, true) {
			t.Fatal("the last rule does not decide")
		}
	})
}

// A manifest is refused, or else is saved and loaded as it is.
func FuzzManifest(f *testing.F) {
	path := filepath.Join(f.TempDir(), "manifest")
	if err := (manifest{"a": {state: state{file, 0o644, 3, blob{1}}, stamp: 7, fresh: true},
		"b": {}}).save(path); err != nil {
		f.Fatal(err)
	}
	whole, _ := os.ReadFile(path)
	f.Add(whole)
	f.Add(whole[:len(whole)-1])
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		was, err := loadManifest(path)
		if err != nil {
			return
		}
		_ = os.Remove(path) // As in setLatest.
		if err := was.save(path); err != nil {
			t.Fatal(err)
		}
		if is, err := loadManifest(path); err != nil || !maps.Equal(was, is) {
			t.Fatalf("%v became %v: %v", was, is, err)
		}
	})
}
