package job

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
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

// People put a script named "claude" on their PATH that runs "berth claude". If berth took
// that for the agent, the two would call each other without end. A script that plainly does so
// is passed over. Any other is recognised when it calls berth before an agent has started.

// LookPathPastWrappers is [LookPath] for an agent, whose command in berth has that name.
func LookPathPastWrappers(command, name string, environ launchspec.Environ, dir string) (string, error) {
	var wrapper string
	for path := range lookPaths(command, environ, dir) {
		if !callsBerth(path, name) {
			return path, nil
		}
		wrapper = path
	}
	if wrapper != "" {
		return "", fmt.Errorf("%s only calls berth, and no other %q was found", wrapper, command)
	}
	return "", notFound(command)
}

func callsBerth(path, name string) bool {
	const longestScript = 16 << 10
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, longestScript))
	if !bytes.HasPrefix(text, []byte("#!")) || !bytes.Contains(text, []byte("berth")) {
		return false
	}
	call := `(?m)^[^#\n]*\bberth["']?[ \t]+(run[ \t]+)?` + regexp.QuoteMeta(name) + `(\s|$)`
	return regexp.MustCompile(call).Match(text)
}

// BehindWrapper tells a berth command whether it was called by the very program that another
// one has started as that agent. It then returns the next such program on PATH, with its environment.
func BehindWrapper(name string, environ launchspec.Environ, dir string) (path string, _ launchspec.Environ, _ error) {
	started := strings.Split(environ.Get(launchspec.EnvProgram), ":")
	if started[0] != name || len(started) < 2 {
		return "", nil, nil
	}
	tried := started[1:]
	for candidate := range lookPaths(name, environ, dir) {
		isTried := func(other string) bool { return fspath.Same(candidate, other) }
		if path == "" && !slices.ContainsFunc(tried, isTried) && !callsBerth(candidate, name) {
			path = candidate
		}
	}
	if path == "" && len(tried) == 1 { // Not every agent marks the environment of its hooks, which may call berth.
		path = tried[0]
	}
	if path == "" {
		return "", nil, fmt.Errorf("%s only calls berth, and no other %q is on PATH; install the agent, "+
			"or set the profile's command to its path", tried[0], name)
	}
	return path, MarkProgram(environ, name, append(tried, path)...), nil
}

// MarkProgram notes in an agent's environment which programs were started as that agent.
func MarkProgram(environ launchspec.Environ, name string, paths ...string) launchspec.Environ {
	return environ.With(launchspec.EnvProgram, name+":"+strings.Join(paths, ":"))
}
