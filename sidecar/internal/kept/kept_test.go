package kept

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func copiesOf(t *testing.T, set Set) (copies []Copy) {
	t.Helper()
	names, err := set.Files()
	must(t, err)
	for _, name := range names {
		copies = append(copies, Copy{set, name, set.Dir})
	}
	return copies
}

func TestRestoreKeepsWhatItReplaces(t *testing.T) {
	f := gittest.New(t)
	f.Sh("mkdir d; echo a > d/a; chmod 751 d/a; ln -s nowhere link; echo same > same")
	shelf, before := Shelf(f.In("../shelf").Dir), f.Picture()
	set, err := shelf.Add(f.Dir, Undo)
	must(t, err)
	for _, name := range []string{"d/a", "link", "same"} {
		must(t, set.Copy(name))
	}
	f.Sh("rm -r d link; echo mine > link")

	done, err := shelf.Restore(copiesOf(t, set))
	must(t, err)
	f.Expect(before)
	if got := strings.ReplaceAll(fmt.Sprint(done.Files, done.Unchanged), f.Dir+"/", ""); got != "[d/a link] [same]" {
		t.Errorf("restored and unchanged are %s", got)
	}
	if replaced := f.In(done.Copies[0]).Sh("ls; cat link"); replaced != "link\nmine\n" {
		t.Errorf("the copies of what was replaced are %q", replaced)
	}
}

func TestRestoreKeepsAndRemovesWhatIsInTheWay(t *testing.T) {
	f := gittest.New(t)
	f.Sh("mkdir file link other; : > file/a; : > file/b; echo new > link/a; echo other > other/a; : > folder")
	shelf, before := Shelf(f.In("../shelf").Dir), f.Picture()
	set, err := shelf.Add(f.Dir, Undo)
	must(t, err)
	for _, name := range []string{"file/a", "file/b", "link/a", "folder"} {
		must(t, set.Copy(name))
	}
	f.Sh("rm -r file link folder; : > file; ln -s other link; mkdir -p folder/deep; : > folder/deep/a")
	swapped := f.Picture()

	done, err := shelf.Restore(copiesOf(t, set))
	must(t, err)
	f.Expect(before)
	if got := strings.ReplaceAll(fmt.Sprint(done.Removed), f.Dir+"/", ""); got != "[file folder/ link]" {
		t.Errorf("removed are %s", got)
	}
	_, err = shelf.Restore(copiesOf(t, Set{Path: done.Copies[0], Dir: f.Dir}))
	must(t, err)
	f.Expect(swapped)
}

func TestRestoreChangesNothingIfOneFileCannotGoBack(t *testing.T) {
	for script, reason := range map[string]string{"mkfifo d": "neither", "mkdir -p d/b; mkfifo d/b/c": "neither"} {
		f := gittest.New(t)
		shelf := Shelf(f.In("../shelf").Dir)
		set, err := shelf.Add(f.Dir, Undo)
		must(t, err)
		must(t, set.Put("a", 0o644, nil))
		must(t, set.Put("d/b", fs.ModeSymlink, []byte("a")))
		f.Sh(script)
		before := f.Picture()
		if _, err := shelf.Restore(copiesOf(t, set)); !strings.Contains(fmt.Sprint(err), reason) {
			t.Errorf("after %q the error is %v", script, err)
		}
		f.Expect(before)
	}
}

func TestSetsOpenWithoutANoteAndNotWithANewerOne(t *testing.T) {
	shelf := Shelf(t.TempDir())
	must(t, os.Mkdir(string(shelf)+"/20260102-030405.678", 0o700))
	later, err := shelf.Add("/work", Redo)
	must(t, err)
	sets, err := shelf.Sets()
	must(t, err)
	if len(sets) != 2 || sets[0].Cause != Undo || sets[0].At.Second() != 5 || sets[1].Dir != "/work" {
		t.Errorf("the sets are %+v", sets)
	}
	must(t, os.WriteFile(later.Path+".json", []byte(`{"version":2}`), 0o600))
	if _, err := shelf.Sets(); !strings.Contains(fmt.Sprint(err), "upgrade berth") {
		t.Errorf("the error is %v", err)
	}
}
