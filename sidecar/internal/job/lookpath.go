package job

import (
	"fmt"
	"iter"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/berth/berth/launchspec"
)

// LookPath finds a command as a shell in dir with that environment would.
func LookPath(command string, environ launchspec.Environ, dir string) (string, error) {
	for path := range lookPaths(command, environ, dir) {
		return path, nil
	}
	return "", notFound(command)
}

// lookPaths yields every program that the command can stand for, in a shell's order.
func lookPaths(command string, environ launchspec.Environ, dir string) iter.Seq[string] {
	if rest, ok := strings.CutPrefix(command, "~/"); ok {
		command = filepath.Join(environ.Get("HOME"), rest)
	}
	candidates := []string{command}
	if !strings.Contains(command, "/") {
		candidates = nil
		for _, folder := range filepath.SplitList(environ.Get("PATH")) {
			candidates = append(candidates, filepath.Join(folder, command))
		}
	}
	return func(yield func(string) bool) {
		for _, candidate := range candidates {
			if !filepath.IsAbs(candidate) {
				candidate = filepath.Join(dir, candidate)
			}
			if path, err := exec.LookPath(candidate); err == nil && !yield(path) {
				return
			}
		}
	}
}

func notFound(command string) error {
	if strings.Contains(command, "/") {
		return fmt.Errorf("%q is not a program that can be run", command)
	}
	return fmt.Errorf("%q was not found on PATH", command)
}
