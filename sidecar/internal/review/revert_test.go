package review

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/kept"
)

// firstHunk returns the patch of the first hunk of the first file.
func (p project) firstHunk() string {
	file := p.parse(p.read(nil).Whole)[0]
	return file.Only(file.Hunks[0])
}

func (p project) revert(hunk string) (Reverted, error) {
	return RevertHunk(p.t.Context(), p.home(), Revert{Folder: p.folder(), Hunk: []byte(hunk)})
}

func (p project) restore(done Reverted) error {
	_, err := RestoreHunk(p.t.Context(), p.home(), Restore{Folder: p.folder(), Reverted: done})
	return err
}

func TestARevertChangesOneHunkAndCanBeTakenBack(t *testing.T) {
	const crlf = `awk '{printf "%s\r\n", $0}'`
	for name, c := range map[string]struct{ onMain, change, check string }{
		"one of two":      {"", "put 2 a; put 25 b", `seq 30 | sed 's/^25$/b/' | cmp - f`},
		"a committed one": {"", "put 2 a; git commit -qam a", "seq 30 | cmp - f"},
		"an added file":   {"", "echo x >./-n", "test ! -e ./-n"},
		"a deleted file":  {"mkdir d; echo x >d/x; chmod +x d/x", "rm -r d", "test -x d/x; echo x | cmp - d/x"},
		"a renamed file":  {"", "mv f g; put 2 a g", "seq 30 | cmp - g"},
		"an executable":   {"chmod +x f", "put 2 a", "test -x f; seq 30 | cmp - f"},
		"no last newline": {"printf x >f", "echo x >f", "printf x | cmp - f"},
		"CRLF in git":     {"seq 30 | " + crlf + " >f", "put 2 a", "seq 30 | " + crlf + " | cmp - f"},
		"CRLF only in the folder": {"echo '* text eol=crlf' >.gitattributes", "seq 2 30 | " + crlf + " >f",
			"seq 30 | " + crlf + " | cmp - f"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.onMain, c.change)
			const files = "find . -name .git -prune -o -type f -exec cksum {} + -perm -100 -print | sort"
			before := p.sh(files)
			done, err := p.revert(p.firstHunk())
			if err != nil {
				t.Fatal(err)
			}
			p.sh(c.check)
			if err := p.restore(done); err != nil {
				t.Fatal(err)
			}
			if after := p.sh(files); after != before {
				t.Errorf("the files were\n%sand are\n%s", before, after)
			}
		})
	}
}

func TestAFileThatChangedIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ change, meanwhile string }{
		"far from the hunk": {"put 2 a", "put 29 mine"},
		"deleted":           {"put 2 a", "rm f"},
		"now a link":        {"put 2 a", "mv f g; ln -s g f"},
		"an added file":     {"echo x >n", "echo mine >>n"},
		"back again":        {"rm f", "echo mine >f"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", c.change)
			hunk := p.firstHunk()
			p.sh(c.meanwhile)
			before := p.Picture()
			if _, err := p.revert(hunk); !errors.Is(err, errChanged) {
				t.Errorf("got %v", err)
			}
			p.Expect(before)
		})
	}
}

func TestALaterEditKeepsARevertInPlaceAndTheCopyToo(t *testing.T) {
	p := newProject(t, "", "put 2 a")
	done, err := p.revert(p.firstHunk())
	if err != nil {
		t.Fatal(err)
	}
	p.sh("put 9 mine")
	if err := p.restore(done); err == nil || !strings.Contains(err.Error(), "berth recover p1 --list") {
		t.Errorf("got %v", err)
	}
	sets, _ := kept.OfPane(p.home(), "p1").Sets()
	if len(sets) != 1 || sets[0].Cause != kept.Review {
		t.Fatalf("the copies: %v", sets)
	}
	p.sh("grep -qx mine f; grep -qx a " + sets[0].Path + "/f")
}

func TestARevertWritesOnlyWorkingFiles(t *testing.T) {
	p := newProject(t, "", "ln -s .. out")
	all := p.In("..")
	before := all.Picture()
	for _, name := range []string{".git/hooks/pre-commit", "sub/.GIT/config", "../x", "out/x"} {
		hunk := "diff --git a/" + name + " b/" + name + "\ndeleted file mode 100755\n@@ -1 +0,0 @@\n-x\n"
		if _, err := p.revert(hunk); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	if _, err := p.revert(p.firstHunk()); err == nil || !strings.Contains(err.Error(), "only lines of a text file") {
		t.Errorf("a link: %v", err)
	}
	all.Expect(before)
}
