// Package fspath completes and compares the paths of files and folders.
package fspath

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// From returns the clean path that a program in dir means by path.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Real returns path without links. One that leads nowhere is only cleaned.
func Real(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, filepath.Clean(path))
}

// Holds reports whether inner is outer or lies under it, by their text alone.
func Holds(outer, inner string) bool {
	return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}

// ChangeTime returns a file's ctime, which a move sets too. It reports false if there is no such file.
func ChangeTime(path string) (time.Time, bool) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), err == nil
}

// AnyChanged reports whether a folder, or anything in it, has a [ChangeTime] that matches.
func AnyChanged(ctx context.Context, dir string, matches func(time.Time) bool) (changed bool, _ error) {
	err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
		if at, exists := ChangeTime(path); exists && matches(at) {
			changed = true
			return filepath.SkipAll
		}
		return ctx.Err()
	})
	return changed, err
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
