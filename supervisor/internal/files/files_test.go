package files

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/berth/berth/supervisor/api"
)

// The backends' conformance suite is among the contract tests.

func text() *rapid.Generator[string] {
	return rapid.StringOf(rapid.RuneFrom([]rune("ab\n\n\ré語😀")))
}

func TestRangesAreWholeCharactersAndAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, limit := text().Draw(t, "content"), rapid.IntRange(1, 12).Draw(t, "limit")
		for offset := 0; offset < len(content); {
			part, err := rangeOf("", []byte(content), Request{Offset: offset, Limit: limit})
			got := string(part.Content)
			if err != nil || got == "" || len(got) > max(limit, utf8.UTFMax) || !utf8.ValidString(got) ||
				!strings.HasPrefix(content[offset:], got) {
				t.Fatalf("at %d: %q, %v", offset, got, err)
			}
			offset += len(got)
			if part.Next != offset%len(content) {
				t.Fatalf("the range ends at %d, and the next starts at %d", offset, part.Next)
			}
		}
	})
}

func TestGitTurnsADiffIntoWhatIsApplied(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	rapid.Check(t, func(t *rapid.T) {
		before, after := text().Draw(t, "before"), text().Draw(t, "after")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		staged, err := Local{}.Do(context.Background(), Policy{Roots: []string{dir}, Writable: true, MaxSize: 1 << 10},
			Request{Op: Write, Path: "file", Content: []byte(after)})
		if err != nil {
			t.Fatal(err)
		}
		git := exec.Command("git", "apply", "--allow-empty", "-p0")
		git.Dir, git.Env, git.Stdin = dir, []string{},
			strings.NewReader(strings.ReplaceAll(staged.Staged.Diff, path, "file"))
		output, err := git.CombinedOutput()
		if got, _ := os.ReadFile(path); err != nil || string(got) != after {
			t.Fatalf("git made %q of %q: %v: %s", got, staged.Staged.Diff, err, output)
		}
	})
}

func TestADiffHasOnlyTheLinesThatChange(t *testing.T) {
	var e edit
	for line := range 3000 {
		e.before = fmt.Appendln(e.before, line)
		e.after = fmt.Appendln(e.after, line, strings.Repeat("changed", max(1-line%20, 0)))
	}
	e.after = bytes.ReplaceAll(e.after, []byte(" \n"), []byte("\n"))
	if removed := strings.Count(e.diff("file"), "\n-"); removed != 3000/20 {
		t.Errorf("the diff removes %d lines", removed)
	}
}

func writable(t *testing.T) Target {
	return Target{Backend: Local{}, Policy: Policy{Roots: []string{t.TempDir()}, Writable: true, MaxSize: 1 << 10}}
}

func TestOfAppliesAtOnceOnlyOneWins(t *testing.T) {
	var broker Broker
	target, callers := writable(t), strings.Fields("p1 p2 p3 p4 p5 p6 p7 p8")
	for _, caller := range callers {
		if _, err := broker.Do(t.Context(), caller, target,
			Request{Op: Write, Path: "file", Content: []byte(caller)}); err != nil {
			t.Fatal(err)
		}
	}
	var wins atomic.Int32
	var applies sync.WaitGroup
	for _, caller := range callers {
		applies.Go(func() {
			if _, err := broker.Do(t.Context(), caller, target, Request{Op: Apply, Path: "file"}); err == nil {
				wins.Add(1)
			}
		})
	}
	applies.Wait()
	if left, _ := os.ReadDir(target.Policy.Roots[0]); wins.Load() != 1 || len(left) != 1 {
		t.Errorf("%d applies succeeded, and left %v", wins.Load(), left)
	}
}

func TestOneCallerCannotFillTheStage(t *testing.T) {
	var broker Broker
	target := writable(t)
	stage := func(caller string, file int) error {
		_, err := broker.Do(t.Context(), caller, target, Request{Op: Write, Path: fmt.Sprint(file)})
		return err
	}
	for file := range maxCallerWrites + 1 {
		if err := stage("p1", file); (err != nil) != (file == maxCallerWrites) {
			t.Fatalf("write %d: %v", file, err)
		}
	}
	if again, other := stage("p1", 0), stage("p2", 0); again != nil || other != nil {
		t.Errorf("the same file again: %v; another caller: %v", again, other)
	}
}

// An oversizedBackend returns more than it is asked for.
type oversizedBackend struct{}

func (oversizedBackend) Do(context.Context, Policy, Request) (Result, error) {
	return Result{
		Listing: api.FileListing{Entries: make([]api.FileInfo, 9)},
		Content: api.FileContent{Content: make([]byte, 9)},
		Found:   api.FileMatches{Matches: make([]api.FileMatch, 9)},
	}, nil
}

func TestTheBoundsHoldWhateverABackendReturns(t *testing.T) {
	do := func(request Request, maxSize int) (Result, error) {
		return new(Broker).Do(t.Context(), "",
			Target{Backend: oversizedBackend{}, Policy: Policy{MaxSize: maxSize}}, request)
	}
	if got, _ := do(Request{Op: List, Limit: 8}, 9); len(got.Listing.Entries) != 8 || !got.Listing.Truncated {
		t.Errorf("a listing: %+v", got.Listing)
	}
	if got, _ := do(Request{Op: Search, Limit: 8}, 9); len(got.Found.Matches) != 8 || !got.Found.Truncated {
		t.Errorf("a search: %+v", got.Found)
	}
	_, overCap := do(Request{Op: Read}, 8)
	_, overRange := do(Request{Op: Read, Limit: 8}, 9)
	if got, err := do(Request{Op: Read}, 9); overCap == nil || overRange == nil || err != nil || !got.Content.Binary {
		t.Errorf("over the cap: %v; over the range: %v; within both: %+v, %v", overCap, overRange, got.Content, err)
	}
}
