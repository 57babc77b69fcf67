package branch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/git"
)

// A Snapshot is a checkout's files at one moment, as "git add --all" would record them.
type Snapshot struct {
	// Tree is the id of a git tree. No ref holds it, so git prunes it in time.
	Tree string
	// Omitted has the changes that are not in the tree.
	Omitted []Omission
	// partial is set if a glance has left out some more.
	partial bool
}

// An Omission is a path whose changes a tree cannot hold.
type Omission struct {
	// Path starts at the checkout's top.
	Path string `json:"path"`
	// Reason completes "the path, which ...".
	Reason string `json:"reason"`
}

// WritingTo returns the checkout with a Git that puts new objects in the folder scratch, and none in the repository.
// It also reads the objects that were written to the folders in others. The caller deletes the folders.
func (c Checkout) WritingTo(scratch string, others ...string) (Checkout, error) {
	objects := filepath.Join(scratch, "objects")
	borrowed := []string{quoted(c.objects)}
	for _, other := range others {
		borrowed = append(borrowed, quoted(filepath.Join(other, "objects")))
	}
	c.scratch = scratch
	c.Git = c.Git.Env("GIT_OBJECT_DIRECTORY", objects).
		Env("GIT_ALTERNATE_OBJECT_DIRECTORIES", strings.Join(borrowed, ":")).
		Config("lfs.storage="+filepath.Join(scratch, "lfs"), "core.looseCompression=1", "core.fsync=none")
	return c, os.MkdirAll(objects, 0o700)
}

// Peek takes a snapshot that leaves nothing in the repository. It returns the checkout with a Git that can read that,
// until the caller deletes the folder scratch.
func (c Checkout) Peek(ctx context.Context) (_ Checkout, now Snapshot, scratch string, err error) {
	scratch, err = os.MkdirTemp("", "berth-snapshot")
	if err == nil {
		c, err = c.WritingTo(scratch)
	}
	if err == nil {
		now, err = c.Snapshot(ctx)
	}
	return c, now, scratch, err
}

// quoted lets a path with a colon in it stand in one of git's lists of paths.
func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

// Snapshot records the files as they are now: tracked and untracked, but not those that git ignores. It works on
// a copy of the index. Files outside a sparse checkout stay as the index has them, and a file with a conflict is
// recorded with its markers. The new objects go to the repository, unless the checkout is [Checkout.WritingTo] a
// folder.
func (c Checkout) Snapshot(ctx context.Context) (Snapshot, error) {
	folder, err := os.MkdirTemp(c.scratch, "berth-index")
	if err != nil {
		return Snapshot{}, err
	}
	defer os.RemoveAll(folder)
	index := filepath.Join(folder, "index")
	// There is no index until something has been added.
	if err := git.CopyIndex(c.index, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Snapshot{}, err
	}
	// A split index would leave its shared half in the repository.
	g := c.Git.Env("GIT_INDEX_FILE", index).Config("core.splitIndex=false", "core.safecrlf=false")
	submodules := "--ignore-submodules=none"
	if c.glancing {
		submodules = "--ignore-submodules=dirty" // git would read each one, with that one's configuration.
	}
	status, err := g.Run(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", submodules)
	if err != nil {
		return Snapshot{}, err
	}
	gone, present, omitted := c.sortChanges(status)
	all := len(present)
	if c.glancing {
		present = c.withinLimits(present)
	}
	// What has gone is removed first, since a file or a link may have taken the place of its folder.
	if err := updateIndex(ctx, g, gone, "--force-remove"); err != nil {
		return Snapshot{}, err
	}
	if err := updateIndex(ctx, g, present, "--add", "--remove", "--replace"); err != nil {
		return Snapshot{}, err
	}
	tree, err := g.Run(ctx, "write-tree", "--missing-ok") // A partial clone need not fetch anything for this.
	return Snapshot{tree, omitted, len(present) < all}, err
}

// sortChanges sorts the paths of git's status that differ from the index.
func (c Checkout) sortChanges(status string) (gone, present []string, omitted []Omission) {
	fieldsOf := map[byte]int{'?': 2, '1': 9, 'u': 11}
	for _, line := range git.Split(status) {
		count, known := fieldsOf[line[0]]
		if !known {
			continue
		}
		fields := strings.SplitN(line, " ", count)
		path, tracked := fields[count-1], line[0] != '?'
		if tracked && strings.ContainsAny(fields[2], "MU") {
			omitted = append(omitted, Omission{path, "is a submodule with uncommitted changes"})
		}
		switch {
		case line[0] == '1' && fields[1][1] == '.':
		case line[0] == '1' && fields[1][1] == 'D':
			gone = append(gone, path)
		case strings.HasSuffix(path, "/"):
			omitted = append(omitted, Omission{path, "is a git repository of its own"})
		case isUnreadable(filepath.Join(c.Top, path)):
			omitted = append(omitted, Omission{path, "cannot be read"})
		default:
			present = append(present, path)
		}
	}
	return gone, present, omitted
}

func isUnreadable(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.IsDir() || info.Mode()&fs.ModeSymlink != 0 {
		return false
	}
	return !info.Mode().IsRegular() || unix.Access(path, unix.R_OK) != nil
}

func updateIndex(ctx context.Context, g git.Git, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := append(append([]string{"update-index"}, options...), "-z", "--stdin")
	_, err := g.Feed(ctx, strings.Join(paths, "\x00")+"\x00", args...)
	return err
}
