package merge

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// An entry is what git has at a path. The zero entry is nothing.
type entry struct {
	Mode   string `json:"mode,omitempty"`
	Object string `json:"object,omitempty"`
}

// unmerged stands for the several entries of a path with a conflict.
var unmerged = entry{Mode: "unmerged"}

func (e entry) present() bool     { return e.Mode != "" }
func (e entry) isSubmodule() bool { return e.Mode == "160000" }

func parseEntry(mode, object string) entry {
	if mode == "000000" {
		return entry{}
	}
	return entry{mode, object}
}

// A change is a path that differs between two trees.
type change struct {
	Path filename `json:"path"`
	Old  entry    `json:"old,omitzero"`
	New  entry    `json:"new,omitzero"`
}

func (c change) isSubmodule() bool { return c.Old.isSubmodule() || c.New.isSubmodule() }

// A filename is a path in a checkout. It is stored in quotes, since JSON cannot hold a name that is not UTF-8.
type filename string

func (f filename) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%q", string(f)), nil }

func (f *filename) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%q", (*string)(f))
	return err
}

func (c checkout) file(name filename) string { return filepath.Join(c.Top, string(name)) }

func changesBetween(ctx context.Context, g git.Git, from, to string) (changes []change, _ error) {
	out, err := g.Run(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--")
	for pair := range slices.Chunk(git.Split(out), 2) {
		if about := strings.Fields(strings.TrimPrefix(pair[0], ":")); len(pair) == 2 {
			changes = append(changes,
				change{filename(pair[1]), parseEntry(about[0], about[2]), parseEntry(about[1], about[3])})
		}
	}
	return changes, err
}

// readIndex returns an index's entries, and the paths that a sparse checkout leaves out.
func readIndex(ctx context.Context, g git.Git) (map[filename]entry, map[filename]bool, error) {
	out, err := g.Run(ctx, "ls-files", "--stage", "-t", "-z")
	entries, skipped := map[filename]entry{}, map[filename]bool{}
	for _, line := range git.Split(out) {
		about, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		entries[filename(name)], skipped[filename(name)] = entry{fields[1], fields[2]}, fields[0] == "S"
		if fields[3] != "0" {
			entries[filename(name)] = unmerged
		}
	}
	return entries, skipped, err
}

// stage gives each path its new entry in an index.
func stage(ctx context.Context, g git.Git, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, c := range changes {
		if c.New.present() {
			fmt.Fprintf(&lines, "%s %s\t%s\x00", c.New.Mode, c.New.Object, c.Path)
		} else if c.Old.present() {
			fmt.Fprintf(&lines, "0 %s\t%s\x00", c.Old.Object, c.Path)
		}
	}
	_, err := g.Feed(ctx, lines.String(), "update-index", "-z", "--index-info")
	return err
}

// fileAbove returns the file or link that stands where a path needs a folder, or "".
func (c checkout) fileAbove(name filename) (above filename) {
	for dir := path.Dir(string(name)); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(c.file(filename(dir))); err == nil && !info.IsDir() {
			above = filename(dir)
		}
	}
	return above
}

// onDisk returns the entries that the files at those paths would get, ignored or not. A folder has none.
func (c checkout) onDisk(ctx context.Context, g git.Git, changes []change) (found map[filename]entry, _ error) {
	var seeds []change
	var names strings.Builder
	for _, each := range changes {
		info, err := os.Lstat(c.file(each.Path))
		if err != nil || info.IsDir() || c.fileAbove(each.Path) != "" {
			continue
		}
		// git takes the mode from the index where the disk has none, and looks there before it converts line ends.
		if each.Old.present() {
			each.New = each.Old
		}
		seeds = append(seeds, each)
		names.WriteString(string(each.Path) + "\x00")
	}
	if len(seeds) == 0 {
		return nil, nil
	}
	err := unsparse(g.In(c.Top)).WithScratchIndex("", func(g git.Git) error {
		err := stage(ctx, g, seeds)
		if err == nil {
			_, err = g.Feed(ctx, names.String(), "update-index", "--add", "--info-only", "-z", "--stdin")
		}
		if err == nil {
			found, _, err = readIndex(ctx, g)
		}
		return err
	})
	return found, err
}

// putBack gives files their old content again. It leaves a file that no longer has the new content, since somebody
// has edited that. If git was killed while it wrote them, a missing or empty file is git's doing too.
func (c checkout) putBack(ctx context.Context, g git.Git, changes []change, killed bool) error {
	changes = slices.DeleteFunc(slices.Clone(changes), change.isSubmodule)
	disk, err := c.onDisk(ctx, g, changes)
	if err != nil {
		return err
	}
	var restore []change
	for _, each := range changes {
		file := disk[each.Path]
		info, err := os.Lstat(c.file(each.Path))
		torn := killed && (!file.present() || err == nil && info.Size() == 0)
		if file == each.Old || file != each.New && !torn {
			continue
		}
		if file.present() {
			if err := os.Remove(c.file(each.Path)); err != nil {
				return err
			}
			for dir := path.Dir(string(each.Path)); dir != "." && os.Remove(c.file(filename(dir))) == nil; {
				dir = path.Dir(dir)
			}
		}
		if each.Old.present() {
			restore = append(restore, change{Path: each.Path, New: each.Old})
		}
	}
	restore = slices.DeleteFunc(restore, func(each change) bool {
		return exists(c.file(each.Path)) || c.fileAbove(each.Path) != ""
	})
	if len(restore) == 0 {
		return nil
	}
	return unsparse(g.In(c.Top)).WithScratchIndex("", func(g git.Git) error {
		err := stage(ctx, g, restore)
		if err == nil {
			_, err = g.Run(ctx, "checkout-index", "--all")
		}
		return err
	})
}

func pathsOf(changes []change) (paths []string) {
	for _, each := range changes {
		paths = append(paths, string(each.Path))
	}
	return paths
}

// some names the first few of some paths.
func some(paths []string) string {
	const most = 8
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
