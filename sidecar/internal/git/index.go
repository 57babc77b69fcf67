package git

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

// CopyIndex keeps the time of the original, by which git knows the entries that it cannot judge by their times.
func CopyIndex(from, to string) error {
	// Asked before the content, the time is never later than the content's.
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, info.Mode().Perm())
	}
	if err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// WithScratchIndex gives do a Git with an index that is thrown away. That starts as a copy of seed, or empty.
func (g Git) WithScratchIndex(seed string, do func(Git) error) error {
	dir, err := os.MkdirTemp("", "berth-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	index := filepath.Join(dir, "index")
	if seed != "" {
		if err := CopyIndex(seed, index); err != nil {
			return err
		}
	}
	return do(g.Env("GIT_INDEX_FILE", index).Config("core.splitIndex=false"))
}

// TreeOfFiles returns the tree that committing everything would give. It changes neither the index nor a file.
func (g Git) TreeOfFiles(ctx context.Context, index string) (tree string, _ error) {
	err := g.WithScratchIndex(index, func(g Git) (err error) {
		_, err = g.Run(ctx, "add", "--all", "--sparse")
		if err == nil {
			tree, err = g.Run(ctx, "write-tree")
		}
		return err
	})
	return tree, err
}
