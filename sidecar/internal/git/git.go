// Package git runs git on behalf of a pane: with the pane's environment, a
// deadline and no terminal, and without the person's hooks or fsmonitor.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/job"
)

// deadline is long, because checking out a large repository is slow. A caller can set a shorter one in its context.
const deadline = 5 * time.Minute

// A Git runs git in one folder.
type Git struct {
	// Path is the program. Err is set instead if it was not found, and every command then fails with it.
	Path string
	Err  error

	dir     string
	environ launchspec.Environ
	options []string
	hooks   bool
	endless bool
	stderr  io.Writer
}

// Find looks git up on environ's PATH, to run it in dir.
func Find(environ launchspec.Environ, dir string) Git {
	path, err := job.LookPath("git", environ, dir)
	if err != nil {
		return Git{Err: fmt.Errorf("%w; install git", err)}
	}
	g := Git{Path: path, dir: dir, environ: slices.DeleteFunc(slices.Clone(environ), redirects)}
	// Without optional locks, a command that only reads never rewrites the index.
	g = g.Env("GIT_OPTIONAL_LOCKS", "0").Env("GIT_TERMINAL_PROMPT", "0")
	return g.Config("core.fsmonitor=false")
}

// redirects reports whether a variable would point git at another repository,
// as those do that git sets for a hook or an alias.
func redirects(entry string) bool {
	switch name, _, _ := strings.Cut(entry, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
		"GIT_CONFIG", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE":
		return true
	}
	return false
}

// In returns a Git that runs in dir.
func (g Git) In(dir string) Git {
	g.dir = dir
	return g
}

// Env returns a Git that runs with one more variable.
func (g Git) Env(name, value string) Git {
	g.environ = g.environ.With(name, value)
	return g
}

// Config returns a Git in which these name=value settings win over any file.
func (g Git) Config(settings ...string) Git {
	g.options = slices.Clone(g.options)
	for _, setting := range settings {
		g.options = append(g.options, "-c", setting)
	}
	return g
}

// WithHooks returns a Git that runs the repository's hooks. It has no deadline, since a hook may run a test suite.
func (g Git) WithHooks() Git {
	g.hooks, g.endless = true, true
	return g
}

// AsBerth returns a Git for commits that are not the person's, and that need no identity of theirs.
func (g Git) AsBerth() Git {
	return g.Env("GIT_AUTHOR_NAME", "berth").Env("GIT_AUTHOR_EMAIL", "berth@localhost").
		Env("GIT_COMMITTER_NAME", "berth").Env("GIT_COMMITTER_EMAIL", "berth@localhost")
}

// Ask is [Git.Run] for a command that exits with 1 if it has no answer, and returns "" then.
func (g Git) Ask(ctx context.Context, args ...string) (string, error) {
	answer, err := g.Run(ctx, args...)
	if Exited(err, 1) {
		return "", nil
	}
	return answer, err
}

// WithoutDeadline returns a Git whose commands take as long as they need, such as a filter that downloads files.
func (g Git) WithoutDeadline() Git {
	g.endless = true
	return g
}

// Stderr returns a Git that writes its complaints, and the output of hooks, to w. Its errors then do not quote them.
func (g Git) Stderr(w io.Writer) Git {
	g.stderr = w
	return g
}

// Run returns git's output without its final newline, even if git failed.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	return g.Feed(ctx, "", args...)
}

// Feed is Run with input.
func (g Git) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	err := g.Stream(ctx, strings.NewReader(input), &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Stream runs git between a reader and a writer, either of which may be nil.
func (g Git) Stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	if g.Err != nil {
		return g.Err
	}
	if !g.endless {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deadline)
		defer cancel()
	}
	if !g.hooks {
		g = g.Config("core.hooksPath=/dev/null")
	}
	var stderr bytes.Buffer
	cmd := home.Command(ctx, g.environ, g.dir, g.Path, slices.Concat(g.options, args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &stderr
	if g.stderr != nil {
		cmd.Stderr = g.stderr
	}
	// SIGTERM lets git remove its lock files. It goes to the whole group, to reach git's children too.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if err == nil || g.hooks && errors.Is(err, exec.ErrWaitDelay) { // A hook may leave a process in the background.
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("git %s: %w", args[0], ctx.Err())
	}
	message := strings.Join(strings.Fields(strings.TrimPrefix(stderr.String(), "fatal: ")), " ")
	if message == "" {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return fmt.Errorf("git %s: %s (%w)", args[0], message, err)
}

// Exited reports whether err is git exiting with that code.
func Exited(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// Split returns the records in the output of a command that was given -z.
func Split(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}
