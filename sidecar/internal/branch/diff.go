package branch

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

const largestDiff = 64 << 20

// A Diff is the difference between two trees or commits. Renamed files are found.
type Diff struct {
	From, To string
	// Paths limits it to these git pathspecs, which start at the top.
	Paths []string
}

// A FileStat counts the changed lines of one file.
type FileStat struct {
	// Path starts at the top. From is the old path of a file that was renamed.
	Path    string `json:"path"`
	From    string `json:"from,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Binary is set for a file that has no lines to count.
	Binary bool `json:"binary,omitempty"`
}

// run uses git's plumbing, so that the person's settings change nothing but the colours.
func (d Diff) run(ctx context.Context, g git.Git, options ...string) ([]byte, error) {
	var out boundedBuffer
	err := g.Config("core.quotePath=false", "diff.suppressBlankEmpty=false").Stream(ctx, nil, &out, slices.Concat(
		[]string{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none"},
		options, []string{d.From, d.To, "--"}, d.Paths)...)
	if out.full {
		return nil, fmt.Errorf("the diff has more than %d MiB; ask for --stat, or for some paths", largestDiff>>20)
	}
	return out.content, err
}

// A boundedBuffer stops the program that writes to it once it has more than largestDiff bytes.
type boundedBuffer struct {
	content []byte
	full    bool
}

func (b *boundedBuffer) Write(more []byte) (int, error) {
	b.full = len(b.content)+len(more) > largestDiff
	if b.full {
		return 0, bytes.ErrTooLarge
	}
	b.content = append(b.content, more...)
	return len(more), nil
}

// Patch returns the difference as a git patch. The options are git's, such as --color=always or --binary.
func (d Diff) Patch(ctx context.Context, g git.Git, options ...string) ([]byte, error) {
	return d.run(ctx, g, append([]string{"--patch"}, options...)...)
}

// Numstat returns the files that differ, in the patch's order.
func (d Diff) Numstat(ctx context.Context, g git.Git) ([]FileStat, error) {
	out, err := d.run(ctx, g, "--numstat", "-z")
	if err != nil {
		return nil, err
	}
	var stats []FileStat
	for records := git.Split(string(out)); len(records) > 0; records = records[1:] {
		fields := strings.SplitN(records[0], "\t", 3)
		if len(fields) < 3 || fields[2] == "" && len(records) < 3 {
			return nil, fmt.Errorf("git diff-tree printed %q, which is no count of lines", records[0])
		}
		stat := FileStat{Path: fields[2], Binary: fields[0] == "-"}
		stat.Added, _ = strconv.Atoi(fields[0]) // A binary file has a dash, and counts as 0.
		stat.Removed, _ = strconv.Atoi(fields[1])
		if stat.Path == "" {
			stat.From, stat.Path, records = records[1], records[2], records[2:]
		}
		stats = append(stats, stat)
	}
	return stats, nil
}

// A Format says how to show a diff: as a patch, with or without colours, or as counts of lines.
type Format struct{ Colour, Stat bool }

// Shown is a diff in one [Format].
type Shown struct {
	Patch []byte     `json:"patch"`
	Stat  []FileStat `json:"stat,omitempty"`
}

// Show returns the difference in that format.
func (d Diff) Show(ctx context.Context, g git.Git, format Format) (shown Shown, err error) {
	switch {
	case format.Stat:
		shown.Stat, err = d.Numstat(ctx, g)
	case format.Colour:
		shown.Patch, err = d.Patch(ctx, g, "--color=always")
	default:
		shown.Patch, err = d.Patch(ctx, g, "--color=never")
	}
	return shown, err
}

// Append adds a later diff. The counts of a file that is in both are added up.
func (s *Shown) Append(later Shown) {
	s.Patch = append(s.Patch, later.Patch...)
	earlier := map[string]int{}
	for i, stat := range s.Stat {
		earlier[stat.Path] = i
	}
	for _, stat := range later.Stat {
		if i, found := earlier[stat.Path]; found && stat.From == "" {
			s.Stat[i].Added, s.Stat[i].Removed = s.Stat[i].Added+stat.Added, s.Stat[i].Removed+stat.Removed
		} else {
			s.Stat = append(s.Stat, stat)
		}
	}
}

// Letters returns each path that differs, and git's letter for how: A, D, M or T. It finds no renames.
func (d Diff) Letters(ctx context.Context, g git.Git) (paths []string, letters []byte, _ error) {
	out, err := d.run(ctx, g, "--name-status", "--no-renames", "-z")
	for records := git.Split(string(out)); len(records) > 1; records = records[2:] {
		paths, letters = append(paths, records[1]), append(letters, records[0][0])
	}
	return paths, letters, err
}

// Total adds up the lines of some files.
func Total(stats []FileStat) (added, removed int) {
	for _, stat := range stats {
		added, removed = added+stat.Added, removed+stat.Removed
	}
	return added, removed
}
