package main

import (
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

// What the functions of "berth shell-init" tell berth. A shell keeps its
// functions through an upgrade, so the meanings must not change.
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

// A wrapper is the shell function that ran this command, if one did.
type wrapper struct{ present bool }

// takeWrapper acts on the wrapper's variables, and keeps them from the agent.
func takeWrapper(agent string) (wrapper, error) {
	depth, command := os.Getenv(envWrapper), os.Getenv(envCommand)
	if depth == "" {
		return wrapper{}, nil
	}
	err := errors.Join(os.Unsetenv(envWrapper), os.Unsetenv(envCommand))
	if depth != "0" {
		endWithSubshell()
	}
	if err == nil && strings.HasSuffix(command, "/"+agent) {
		err = putOnPath(command)
	}
	return wrapper{present: true}, err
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

// failed gives a launch's error the exit code that the shell would have given.
func (w wrapper) failed(preview supervisor.Preview, err error) error {
	if !w.present || preview.Host != "" {
		return err
	}
	switch _, _, _, missing := preview.Direct(); {
	case missing != nil:
		notef("%v", missing)
		return exitNotFound
	case errors.Is(err, fs.ErrNotExist): // Its interpreter.
		notef("%v", err)
		return exitNotFound
	}
	return err
}

// passWrapper replaces this command with the agent, if a wrapper script has called it in the middle of
// a launch. The arguments and the environment are then the launch's already.
func passWrapper(name string, args []string) error {
	path, environ, err := sidecar.BehindWrapper(name, os.Environ())
	if path == "" {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, append([]string{name}, args...), environ))
}
