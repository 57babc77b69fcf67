package trust

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/sidecar/internal/fspath"
)

func TestAnEmptyGitFolderDoesNotMakeItsProjectsOneRepository(t *testing.T) {
	root := fspath.Real(t.TempDir())
	for _, name := range []string{".git", "shop"} {
		if err := os.Mkdir(filepath.Join(root, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := Repository(filepath.Join(root, "shop")), filepath.Join(root, "shop"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
