package merge

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// A survey says what it takes to bring a checkout from one commit to another.
type survey struct {
	// writes is the files that are as the first commit has them, and ready those that are as the second has them.
	writes, ready []change
	// blocked is the paths where uncommitted work, or an ignored file, is in the way.
	blocked []string
	// untracked is those of ready that the index does not have.
	untracked []string
	// carried is the uncommitted files that the second commit has built on, and carriedStaged
	// the other versions that the index has of such files. Each is a change from the first commit.
	carried, carriedStaged []change
}

// survey looks at a checkout. A file that is exactly as it was carried into the worktree is not in the way.
func (c checkout) survey(
	ctx context.Context, g git.Git, from, to string, carried map[filename]entry,
) (s survey, _ error) {
	g = g.In(c.Top)
	changes, err := changesBetween(ctx, g, from, to)
	if err != nil {
		return s, err
	}
	index, skipped, err := readIndex(ctx, g)
	if err != nil {
		return s, err
	}
	disk, err := c.onDisk(ctx, g, changes)
	deleted, folded := map[filename]bool{}, map[string]filename{}
	for _, each := range changes {
		if !each.New.present() {
			deleted[each.Path], folded[strings.ToLower(string(each.Path))] = true, each.Path
		}
	}
	for _, each := range changes {
		staged, file := index[each.Path], disk[each.Path]
		// On a disk that ignores case, a file that is renamed to another case seems to be there already.
		if before, ok := folded[strings.ToLower(string(each.Path))]; ok && !each.Old.present() &&
			c.sameFile(before, each.Path) {
			file = entry{}
		}
		if copied, ok := carried[each.Path]; ok && file == copied && file != each.Old && staged != unmerged &&
			!skipped[each.Path] && !each.isSubmodule() {
			if staged != each.Old && staged != file && !isIntentToAdd(staged, each) {
				s.carriedStaged = append(s.carriedStaged, change{each.Path, each.Old, staged})
			}
			s.carried = append(s.carried, change{each.Path, each.Old, file})
			each.Old, staged = file, file
		}
		switch {
		case staged != each.Old && staged != each.New && !isIntentToAdd(staged, each):
			s.blocked = append(s.blocked, string(each.Path))
		case skipped[each.Path] && !file.present():
		case each.New.isSubmodule() && !file.present() && c.fileAbove(each.Path) == "",
			each.Old.isSubmodule() && !each.New.present():
			s.writes = append(s.writes, each)
		case file == each.New:
			s.ready = append(s.ready, each)
			if !index[each.Path].present() && file.present() {
				s.untracked = append(s.untracked, string(each.Path))
			}
		case file != each.Old && !each.Old.isSubmodule(), staged != each.Old:
			s.blocked = append(s.blocked, string(each.Path))
		default:
			s.writes = append(s.writes, each)
			s.blocked = append(s.blocked, c.inTheWay(each, deleted)...)
		}
	}
	slices.Sort(s.blocked)
	s.blocked = slices.Compact(s.blocked)
	return s, err
}

// isIntentToAdd reports whether an index entry for a new file has no content, as after "git add -N".
func isIntentToAdd(staged entry, c change) bool {
	const emptySHA1, emptySHA256 = "e69de29bb2d1d6434b8b29ae775ad8c2", "473a0f4c3be8a93681a267e3b1e9a7dc"
	return !c.Old.present() &&
		(strings.HasPrefix(staged.Object, emptySHA1) || strings.HasPrefix(staged.Object, emptySHA256))
}

func (c checkout) sameFile(a, b filename) bool {
	first, errFirst := os.Lstat(c.file(a))
	second, errSecond := os.Lstat(c.file(b))
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// inTheWay returns the files that git would delete to make room for a new one: one that has the name of
// its folder, or those in a folder that has its name.
func (c checkout) inTheWay(added change, deleted map[filename]bool) (names []string) {
	if above := c.fileAbove(added.Path); above != "" {
		if deleted[above] {
			return nil
		}
		return []string{string(above)}
	}
	_ = filepath.WalkDir(c.file(added.Path), func(found string, info fs.DirEntry, err error) error {
		name := filename(strings.TrimPrefix(found, c.Top+"/"))
		if err == nil && !info.IsDir() && name != added.Path && !deleted[name] {
			names = append(names, string(name))
		}
		return nil
	})
	return names
}
