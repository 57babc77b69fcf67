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
	var out bytes.Buffer
	err := g.Config("core.quotePath=false", "diff.suppressBlankEmpty=false").Stream(ctx, nil, &out, slices.Concat(
		[]string{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none"},
		options, []string{d.From, d.To, "--"}, d.Paths)...)
	return out.Bytes(), err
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

// Total adds up the lines of some files.
func Total(stats []FileStat) (added, removed int) {
	for _, stat := range stats {
		added, removed = added+stat.Added, removed+stat.Removed
	}
	return added, removed
}
