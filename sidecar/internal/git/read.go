package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// errNotInCommit occurs when a commit has no file at a path.
var errNotInCommit = errors.New("that commit has no such file")

// ReadAt returns a file of the commit that ref names, and the commit's id. name starts at the Git's folder. The
// content is as git stores it, so no filter of the repository's runs.
func (g Git) ReadAt(ctx context.Context, ref, name string, limit int) (content []byte, commit string, err error) {
	// A partial clone would fetch what it lacks, with whatever command its configuration names.
	g = g.Env("GIT_NO_LAZY_FETCH", "1").Env("GIT_ALLOW_PROTOCOL", "none").Env("GIT_LITERAL_PATHSPECS", "1")
	commit, err = g.commitOf(ctx, ref)
	if err != nil {
		return nil, "", err
	}
	listed, err := g.Run(ctx, "ls-tree", "-z", "--long", commit, "--", "./"+name)
	if err != nil {
		return nil, "", err
	}
	described, _, _ := strings.Cut(listed, "\t")
	fields := strings.Fields(described)
	if len(fields) != 4 {
		return nil, "", errNotInCommit
	}
	mode, kind, blob := fields[0], fields[1], fields[2]
	switch size, _ := strconv.Atoi(fields[3]); {
	case kind != "blob":
		return nil, "", errors.New("it is a folder in that commit")
	case mode == "120000":
		return nil, "", errors.New("it is a symbolic link in that commit; name the file that it leads to")
	case size > limit:
		return nil, "", fmt.Errorf("the file has %d bytes in that commit, more than the cap of %d", size, limit)
	}
	var out bytes.Buffer
	err = g.Stream(ctx, nil, &out, "cat-file", "blob", blob)
	return out.Bytes(), commit, err
}

// commitOf gives git the ref on standard input, where it cannot be taken for an option.
func (g Git) commitOf(ctx context.Context, ref string) (string, error) {
	if !strings.ContainsAny(ref, "\r\n\x00") {
		answer, err := g.Feed(ctx, ref+"^{commit}\n", "cat-file", "--batch-check=%(objecttype) %(objectname)")
		if err != nil {
			return "", err
		}
		// For what it cannot find, git repeats the input.
		if id, found := strings.CutPrefix(answer, "commit "); found && !strings.Contains(id, " ") {
			return id, nil
		}
	}
	if _, err := strconv.Atoi(ref); err == nil {
		return "", fmt.Errorf("git knows no commit %q; for a turn, write turn:%[1]s", ref)
	}
	return "", fmt.Errorf("git knows no commit %q", ref)
}
