package review

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/patch"
)

// An entry is a file of a tree.
type entry struct{ mode, blob string }

func listTree(ctx context.Context, g git.Git, tree string) (map[string]entry, error) {
	out, err := g.Run(ctx, "ls-tree", "-r", "-z", tree)
	entries := map[string]entry{}
	for _, record := range git.Split(out) {
		about, path, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries[path] = entry{mode: fields[0], blob: fields[2]}
		}
	}
	return entries, err
}

// A replay carries the changes of an earlier review over to the present base.
//
// That review is remembered as its patch, and not as a tree. A patch needs no ref in the person's repository to
// outlive "git gc", and holds none of the base's own changes. Whatever cannot be carried over is left out, so it
// shows as new once more.
type replay struct {
	git       git.Git
	scratch   string
	base, now map[string]entry
}

// reviewedTree returns the tree of fork with the changes that were reviewed. now is the tree of the working files.
func reviewedTree(ctx context.Context, g git.Git, scratch, fork, now, reviewed string) (string, error) {
	files, err := patch.Parse(reviewed)
	if err != nil {
		return "", err
	}
	r := replay{git: g.Env("GIT_INDEX_FILE", filepath.Join(scratch, "reviewed")), scratch: scratch}
	r.git = r.git.Config("core.splitIndex=false", "core.sparseCheckout=false")
	var baseErr, nowErr error
	r.base, baseErr = listTree(ctx, g, fork)
	r.now, nowErr = listTree(ctx, g, now)
	if err := cmp.Or(baseErr, nowErr); err != nil {
		return "", err
	}
	var removals, additions strings.Builder
	for i, file := range files {
		// git writes a file that became a link as a deletion and an addition.
		changesType := i > 0 && files[i-1].Old.Path == file.New.Path && files[i-1].Deleted
		from, inBase := r.base[file.Old.Path]
		_, stillThere := r.now[file.Old.Path]
		remove := func() { fmt.Fprintf(&removals, "0 %s\t%s\x00", from.blob, file.Old.Path) }
		switch {
		case file.Deleted && inBase && (from.blob == file.Old.Blob || !stillThere):
			remove()
		case file.Deleted, !file.Added && !inBase, file.Added && inBase && !changesType:
			// The base has changed, lost or gained the file since.
		default:
			if file.Added {
				from = entry{}
			}
			to, ok := r.carry(ctx, file, from)
			if ok && file.Old.Path != file.New.Path {
				remove()
			}
			if ok {
				fmt.Fprintf(&additions, "%s %s\t%s\x00", to.mode, to.blob, file.New.Path)
			}
		}
	}
	_, err = r.git.Run(ctx, "read-tree", fork)
	if err == nil {
		_, err = r.git.Feed(ctx, removals.String()+additions.String(), "update-index", "-z", "--index-info")
	}
	if err != nil {
		return "", err
	}
	return r.git.Run(ctx, "write-tree", "--missing-ok")
}

// carry returns the base's present version of a file, with the change that was reviewed.
func (r replay) carry(ctx context.Context, file patch.File, from entry) (to entry, ok bool) {
	to = from
	if file.Old.Mode != file.New.Mode {
		to.mode = file.New.Mode
	}
	if file.New.Blob == "" { // Only its name or its mode had changed.
		return to, true
	}
	baseMoved := !file.Added && from.blob != file.Old.Blob
	if !baseMoved && (r.now[file.New.Path].blob == file.New.Blob || file.Is(patch.SubmoduleMode)) {
		return entry{to.mode, file.New.Blob}, true
	}
	if file.Binary || file.Is(patch.SubmoduleMode) {
		return to, !file.Added
	}
	content, err := r.content(ctx, file, from, baseMoved)
	if err == nil {
		to.blob, err = r.git.Feed(ctx, content, "hash-object", "-w", "--no-filters", "--stdin")
	}
	return to, err == nil
}

func (r replay) content(ctx context.Context, file patch.File, from entry, baseMoved bool) (string, error) {
	if file.Added {
		return file.Apply("")
	}
	base, err := r.read(ctx, from.blob)
	if err != nil {
		return "", err
	}
	old := base
	if baseMoved {
		old, err = r.read(ctx, file.Old.Blob)
	}
	if err != nil { // The base was rewritten, and git has pruned its old version.
		return file.Apply(base)
	}
	reviewed, err := file.Apply(old)
	if err != nil || !baseMoved {
		return reviewed, err
	}
	return r.merge(ctx, base, old, reviewed)
}

func (r replay) read(ctx context.Context, blob string) (string, error) {
	var out strings.Builder
	err := r.git.Stream(ctx, nil, &out, "cat-file", "blob", "--", blob)
	return out.String(), err
}

// merge lets the base win a conflict. The lines with which the branch has resolved it then show as new.
func (r replay) merge(ctx context.Context, base, old, reviewed string) (string, error) {
	args := []string{"merge-file", "--stdout", "--ours"}
	for i, content := range []string{base, old, reviewed} {
		path := filepath.Join(r.scratch, fmt.Sprint("version", i))
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return "", err
		}
		args = append(args, path)
	}
	var out strings.Builder
	err := r.git.Stream(ctx, nil, &out, args...)
	return out.String(), err
}
