package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
)

const diffAll = "git add -A; git diff-index --cached --patch --find-renames --full-index HEAD"

func parse(t *testing.T, text string) []File {
	t.Helper()
	files, err := Parse(text)
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return files
}

func TestEveryKindOfChangeKeepsItsNames(t *testing.T) {
	text := gittest.New(t).Sh(`git init -q; mkdir "old b"; seq 20 >"old b/name"
		echo x >gone; echo y >mode; printf '\0a' >binary; git add -A; git commit -qm first
		mv "old b/name" 'new "name"'; rm gone; chmod +x mode; printf '\0b' >binary; : >./-empty
		echo '@@ -1 +1 @@' >"$(printf 'x \n\303\251')"
		` + diffAll)
	var got []string
	for _, f := range parse(t, text) {
		got = append(got, fmt.Sprintf("%s>%s added:%t deleted:%t binary:%t executable:%t hunks:%d",
			f.Old.Path, f.New.Path, f.Added, f.Deleted, f.Binary, f.Is(ExecutableMode), len(f.Hunks)))
	}
	want := []string{
		"-empty>-empty added:true deleted:false binary:false executable:false hunks:0",
		"binary>binary added:false deleted:false binary:true executable:false hunks:0",
		"gone>gone added:false deleted:true binary:false executable:false hunks:1",
		"mode>mode added:false deleted:false binary:false executable:true hunks:0",
		`old b/name>new "name" added:false deleted:false binary:false executable:false hunks:0`,
		"x \né>x \né added:true deleted:false binary:false executable:false hunks:1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// edited returns a text and a changed copy, of lines that could be taken for a patch's own.
func edited(random *rand.Rand) (before, after string) {
	pieces := []string{"a\n", "b\r\n", "\n", "-- a/x\n", "@@ -1 +1 @@\n", "\\ No newline\n", "\xff\n", "\tc\n"}
	pick := func() string { return pieces[random.IntN(len(pieces))] }
	for range random.IntN(80) {
		line := pick()
		before += line
		switch random.IntN(25) {
		case 0:
		case 1:
			after += line + pick()
		case 2:
			after += pick()
		default:
			after += line
		}
	}
	ends := []string{"", "", "end", "end\n"}
	return before + ends[random.IntN(len(ends))], after + ends[random.IntN(len(ends))]
}

func TestGitsHunksApplyAndRevertToTheByte(t *testing.T) {
	f, random := gittest.New(t), rand.New(rand.NewPCG(1, 2))
	var before, after [200]string
	for i := range before {
		before[i], after[i] = edited(random)
	}
	write := func(texts [200]string) {
		for i, text := range texts {
			if err := os.WriteFile(filepath.Join(f.Dir, fmt.Sprint(i)), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	write(before)
	f.Sh("git init -q; git add -A; git commit -qm first")
	write(after)
	files := parse(t, f.Sh(diffAll))
	if len(files) < len(before)/2 {
		t.Fatalf("only %d files differ", len(files))
	}
	for _, file := range files {
		var i int
		_, _ = fmt.Sscan(file.New.Path, &i)
		text, err := file.Apply(before[i])
		if text != after[i] || err != nil {
			t.Fatalf("applied to %q: %q, %v; want %q", before[i], text, err, after[i])
		}
		for _, hunk := range slices.Backward(file.Hunks) {
			text, err = parse(t, file.Only(hunk))[0].Hunks[0].Revert(text)
			if err != nil {
				t.Fatal(err)
			}
		}
		if text != before[i] {
			t.Fatalf("reverted %q to %q, want %q", after[i], text, before[i])
		}
	}
}

const oneHunk = "diff --git a/f b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"

func TestOtherLinesAreRefused(t *testing.T) {
	file := parse(t, oneHunk)[0]
	for _, text := range []string{"", "a\n", "a\nx\n", "x\na\nc\n", "a\nc"} {
		_, applyErr := file.Apply(text)
		_, revertErr := file.Hunks[0].Revert(text)
		if !errors.Is(applyErr, ErrMismatch) || !errors.Is(revertErr, ErrMismatch) {
			t.Errorf("%q: %v, %v", text, applyErr, revertErr)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{oneHunk, oneHunk[:len(oneHunk)-3], "diff --git \n@@ -0,0 +9 @@\n+x\n\\", "x"} {
		f.Add(seed, "a\nb\n")
	}
	f.Fuzz(func(t *testing.T, text, content string) {
		files, _ := Parse(text)
		for _, file := range files {
			_, _ = file.Apply(content)
			for _, hunk := range file.Hunks {
				_, _ = hunk.Revert(content)
				if !strings.HasPrefix(file.Only(hunk), fileStart) || len(parse(t, file.Only(hunk))) != 1 {
					t.Errorf("a hunk of %q is no patch", text)
				}
			}
		}
	})
}
