package job

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/berth/berth/launchspec"
)

// LookPath finds a command as a shell in dir with that environment would.
func LookPath(command string, environ launchspec.Environ, dir string) (string, error) {
	within := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if rest, ok := strings.CutPrefix(command, "~/"); ok {
		command = filepath.Join(environ.Get("HOME"), rest)
	}
	if strings.Contains(command, "/") {
		path, err := exec.LookPath(within(command))
		if err != nil {
			return "", fmt.Errorf("%q is not a program that can be run", command)
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(environ.Get("PATH")) {
		if path, err := exec.LookPath(within(filepath.Join(folder, command))); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%q was not found on PATH", command)
}
