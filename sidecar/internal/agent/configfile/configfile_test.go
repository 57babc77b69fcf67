package configfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func TestOnlyRegularFilesAreRead(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a [glob]")
	paths := Join([]string{dir}, "file.json", "folder.json", "missing.json", "pipe.json")
	err := errors.Join(os.MkdirAll(paths[1], 0o700), os.WriteFile(paths[0], []byte("x"), 0o600),
		syscall.Mkfifo(paths[3], 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%q", ReadAll(paths...)); got != `["x"]` {
		t.Errorf("it read %s", got)
	}
	if got := Glob(dir, "*.json"); !slices.Equal(got, Without(paths, paths[2:3])) {
		t.Errorf("the glob found %q", got)
	}
}

func TestTheSearchEndsAtTheNearestCheckout(t *testing.T) {
	root := t.TempDir()
	if err := errors.Join(os.MkdirAll(root+"/.git", 0o700), os.MkdirAll(root+"/inner/.git", 0o700)); err != nil {
		t.Fatal(err)
	}
	folders, top := UpToCheckout(root + "/inner/sub")
	if want := []string{root + "/inner/sub", root + "/inner"}; !slices.Equal(folders, want) || top != want[1] {
		t.Errorf("got %q and %q", folders, top)
	}
	if got := Ancestors("/a/b"); !slices.Equal(got, []string{"/a/b", "/a", "/"}) || Ancestors("") != nil {
		t.Errorf("the ancestors are %q", got)
	}
}

func TestVariablesAreFound(t *testing.T) {
	got := Captures(ShellVariable, []byte(`"$A ${B_2:-x} $1"`), []byte("$C"))
	if got := WithoutGlobs(append(got, "*", "D?")); !slices.Equal(got, []string{"A", "B_2", "C"}) {
		t.Errorf("got %q", got)
	}
}
