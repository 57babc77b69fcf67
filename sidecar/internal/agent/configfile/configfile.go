// Package configfile finds and reads agents' configuration files. It passes over a file that is
// missing or unreadable: it is for the agent to complain about that.
package configfile

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Read returns a file's content, or nil. It reads only regular files, because reading
// a pipe, as from <(…), would take its content away from the agent.
func Read(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}

// ReadAll returns the contents of those of the files that it can read, in order.
func ReadAll(paths ...string) (contents [][]byte) {
	for _, path := range paths {
		if content := Read(path); content != nil {
			contents = append(contents, content)
		}
	}
	return contents
}

// Exists reports whether there is a file or a folder at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Glob is [filepath.Glob] in a folder whose own name is not taken for a pattern.
func Glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	return Join([]string{dir}, names...)
}

// Join returns the path of each name in the first folder, then in the second, and so on.
func Join(folders []string, names ...string) (paths []string) {
	for _, folder := range folders {
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

// Without returns the paths, or names, that are not among the others.
func Without(paths, others []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(others, path) })
}

// Ancestors returns dir and each folder above it, the nearest first. For "" it returns nothing.
func Ancestors(dir string) (folders []string) {
	for last := ""; dir != "" && dir != last; dir, last = filepath.Dir(dir), dir {
		folders = append(folders, dir)
	}
	return folders
}

// UpToCheckout returns the [Ancestors] of dir as far as the top of its git checkout, and that top.
// Outside a checkout it returns them all, and "".
func UpToCheckout(dir string) (folders []string, top string) {
	folders = Ancestors(dir)
	for i, folder := range folders {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folders[:i+1], folder
		}
	}
	return folders, ""
}

// ShellVariable is the pattern of a variable as in "$NAME" or "${NAME}".
const ShellVariable = `\$\{?([A-Za-z_]\w*)`

// Captures returns what the groups of a regular expression capture in the texts.
func Captures(pattern string, texts ...[]byte) (found []string) {
	expression := regexp.MustCompile(pattern)
	for _, text := range texts {
		for _, match := range expression.FindAllSubmatch(text, -1) {
			found = append(found, string(bytes.Join(match[1:], nil)))
		}
	}
	return found
}

// WithoutGlobs drops the names of variables that would match others if they were used as globs.
func WithoutGlobs(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, "*?[") })
}
