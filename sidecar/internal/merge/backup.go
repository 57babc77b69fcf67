package merge

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/git"
)

const (
	// backups is where the backup refs are, each as BRANCH/TIME.
	backups    = "refs/berth/backup/"
	backupTime = "20060102-150405"
	// BackupDays is how long a backup ref stays at least. The repository's next backup removes older ones.
	BackupDays = 30
)

// nameBackup returns a ref that is free for a backup of a branch, and removes those that have expired.
func nameBackup(ctx context.Context, g git.Git, branch string) (string, error) {
	listed, err := g.Run(ctx, "for-each-ref", "--format=%(refname)", backups)
	taken := map[string]bool{}
	for ref := range strings.Lines(listed) {
		ref = strings.TrimSuffix(ref, "\n")
		taken[ref] = true
		stamp, _, _ := strings.Cut(path.Base(ref), ".")
		if made, err := time.Parse(backupTime, stamp); err == nil && time.Since(made) > BackupDays*24*time.Hour {
			_, _ = g.Run(ctx, "update-ref", "-d", ref) // The next backup tries again.
		}
	}
	first := backups + branch + "/" + time.Now().UTC().Format(backupTime)
	ref := first
	for n := 2; taken[ref]; n++ {
		ref = fmt.Sprint(first, ".", n)
	}
	return ref, err
}

// backUp keeps a commit of a branch under a new backup ref, and returns that.
func backUp(ctx context.Context, g git.Git, branch, commit string) (string, error) {
	ref, err := nameBackup(ctx, g, branch)
	if err == nil {
		_, err = g.Run(ctx, "update-ref", ref, commit, "")
	}
	return ref, err
}

// withUncommitted returns a branch's tip, or a commit on top of that if the tree of its files differs.
func withUncommitted(ctx context.Context, g git.Git, branch, tip, files string) (string, error) {
	if committed, err := treeOf(ctx, g, tip); err != nil || committed == files {
		return tip, err
	}
	return commitTree(ctx, g.AsBerth(), "Uncommitted work of "+branch+"\n", files, "-p", tip)
}
