package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
)

// The variables that the functions of "berth shell-init" set. A running shell keeps its functions through an
// upgrade, so the meanings must not change.
const (
	// envWrapper holds the depth of subshells at which the function runs.
	envWrapper = "BERTH_WRAPPER"
	// envCommand holds the agent's path, when an alias gave one.
	envCommand = "BERTH_COMMAND"
)

// A shell's exit codes for a command that it cannot run.
const (
	exitCannotRun exitCode = 126
	exitNotFound  exitCode = 127
)

// takeWrapper reports whether a shell function ran this command. It acts on that function's variables, and keeps
// them from the agent.
func takeWrapper(agent string) (wrapped bool, _ error) {
	depth, command := os.Getenv(envWrapper), os.Getenv(envCommand)
	if depth == "" {
		return false, nil
	}
	err := errors.Join(os.Unsetenv(envWrapper), os.Unsetenv(envCommand))
	if depth != "0" {
		endWithSubshell()
	}
	if err == nil && strings.HasSuffix(command, "/"+agent) {
		err = putOnPath(command)
	}
	return true, err
}

// putOnPath makes a program the one that its name finds, in this launch and in
// the pane's later ones.
func putOnPath(program string) error {
	program, err := filepath.Abs(program)
	if err != nil {
		return err
	}
	if _, err := sidecar.LookPath(program, nil, ""); err != nil {
		notef("%v", err)
		if _, err := os.Stat(program); err == nil {
			return exitCannotRun
		}
		return exitNotFound
	}
	// At the end, the folder hides none of the person's other programs.
	switch found, err := sidecar.LookPath(filepath.Base(program), os.Environ(), "."); {
	case err != nil:
		return os.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Dir(program))
	case found != program:
		return os.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	}
	return nil
}

// asShellError gives a wrapped launch's error the exit code that the shell would have given.
func asShellError(wrapped bool, preview supervisor.Preview, err error) error {
	if !wrapped || preview.Host != "" {
		return err
	}
	_, _, _, missing := preview.Direct()
	if missing == nil && !errors.Is(err, fs.ErrNotExist) { // ErrNotExist means that its interpreter is missing.
		return err
	}
	notef("%v", cmp.Or(missing, err))
	return exitNotFound
}

// passWrapper replaces this process with the agent, if the person's wrapper script has called berth in the
// middle of a launch. The arguments and the environment are then already those of the launch.
func passWrapper(name string, args []string) error {
	path, environ, err := sidecar.BehindWrapper(name, os.Environ())
	if path == "" {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, append([]string{name}, args...), environ))
}
