package fileaccess_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/fileaccess"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestWhoMayReadAPanesFiles(t *testing.T) {
	w := testworld.New(t)
	w.Settings("[profiles.boss]\ncommand = \"claude\"\ngrant = \"manage\"\n")
	gate := &fileaccess.Gate{Launcher: w.Launcher}
	agent, boss := access.Caller{Record: w.Open("claude")}, access.Caller{Record: w.Open("boss")}
	inside, outside := filepath.Join(agent.Dir, "file"), filepath.Join(t.TempDir(), "file")
	read := func(c access.Caller, path string) error {
		w.Check(os.WriteFile(path, []byte("text"), 0o600))
		_, err := gate.Read(t.Context(), c,
			api.FileRead{FileAt: api.FileAt{Origin: w.Origin, Target: "p1", Path: path}})
		return err
	}
	w.Check(errors.Join(read(access.Person, outside), read(boss, inside)))
	testworld.Equal(t, "outside the folder", api.CodeOf(read(boss, outside)), api.Denied)
	testworld.Refused(t, read(agent, inside), `has the grant "tab"`)
}
