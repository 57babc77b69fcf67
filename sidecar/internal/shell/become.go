package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/sidecar/internal/job"
)

// The exit codes that a shell gives a command which it cannot start.
const (
	cannotRun = 126
	notFound  = 127
)

// Become replaces this process with a program. If it returns, it is with the exit code for its error.
func (s Shell) Become(argv []string) (code int, _ error) {
	path, code, err := s.find(argv[0])
	if err != nil {
		return code, err
	}
	if err := os.Chdir(s.Dir); err != nil {
		return 1, err
	}
	syscall.Umask(s.Umask)
	err = syscall.Exec(path, argv, s.Environ)
	if errors.Is(err, syscall.ENOEXEC) { // A script without "#!" is one for sh.
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, argv[1:]...), s.Environ)
	}
	if errors.Is(err, syscall.ENOENT) {
		return notFound, fmt.Errorf("the interpreter that %s names was not found", argv[0])
	}
	return cannotRun, fmt.Errorf("cannot run %s: %w", argv[0], err)
}

// find looks a program up. With an error it returns the exit code for that.
func (s Shell) find(program string) (path string, code int, err error) {
	if err := checkFolder(s.Dir); err != nil {
		return "", 1, err
	}
	path, err = job.LookPath(program, s.Environ, s.Dir)
	if err == nil {
		return path, 0, nil
	}
	path = program
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	switch _, missing := os.Stat(path); {
	case missing == nil && strings.Contains(program, "/"):
		return "", cannotRun, err
	case strings.Contains(program, " "):
		return "", notFound, fmt.Errorf("%w; give each word as an argument, or the line to sh -c", err)
	default:
		return "", notFound, err
	}
}
