package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func execCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "exec PANE -- COMMAND [ARG...]",
		Short: "Run a command in a pane's folder",
		Long: "Run a command in a pane's folder and with its variables, on its host if it has one. The pane may\n" +
			"have exited. Input, output, signals and the exit code are the command's own.",
		Example: `  berth exec cart -- npm test
  berth exec cart -- sh -c 'npm run dev -- --port $BERTH_PORT'
  berth exec cart -- bash`,
	}
	return action(command, func(s *session, args []string) error {
		dash := command.ArgsLenAtDash()
		if dash < 0 || dash > 1 || dash == len(args) || args[dash] == "" {
			return usageError(command, errors.New(`give one pane, and then a command after "--"`))
		}
		from, err := originIn("", true)
		if err != nil {
			return err
		}
		shell, err := s.client.Shell(s, optional(args[:dash]), from)
		if err != nil {
			return err
		}
		var code int
		if shell.Host == "" {
			shell.Environ = withOwnContext(shell.Environ)
			code, err = shell.Become(args[dash:])
		} else {
			code, err = s.execOnHost(shell, args[dash:])
		}
		if err != nil {
			notef("%v", err)
		}
		return exitCode(code)
	})
}

// withOwnContext gives a command this process's terminal, which need not be the one that its pane was launched at.
// With the mark, it ends when the pane that this runs in is stopped.
func withOwnContext(environ launchspec.Environ) launchspec.Environ {
	describeTerminal := []string{
		"TERM", "TERMINFO", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION",
		"GPG_TTY", "SSH_TTY", "COLUMNS", "LINES",
	}
	for _, name := range append(describeTerminal, launchspec.EnvMark) {
		environ = environ.Without(name)
		if value := os.Getenv(name); value != "" {
			environ = environ.With(name, value)
		}
	}
	return environ
}

// execOnHost stands in for a program on a host. That gets a terminal if this process has one to itself.
func (s *session) execOnHost(shell api.Shell, argv []string) (code int, _ error) {
	signals, events := make(chan os.Signal, 8), make(chan sidecar.ShellEvent)
	for _, passed := range []os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(passed) { // As under nohup.
			signal.Notify(signals, passed)
		}
	}
	signal.Ignore(syscall.SIGTTIN) // A job in the background then finds no input, and is not stopped for looking.
	caller := sidecar.ShellCaller{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Events: events}
	foreground, _ := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP)
	if atTerminal() && foreground == syscall.Getpgrp() {
		cooked, err := term.MakeRaw(syscall.Stdin)
		if err != nil {
			return exitFailure, err
		}
		defer func() { _ = term.Restore(syscall.Stdin, cooked) }()
		signal.Notify(signals, syscall.SIGWINCH)
		caller.Terminal = new(sidecar.SizeOf(os.Stdin))
		if isTerminal(os.Stderr) {
			caller.Err = nil
		}
	}
	go func() {
		for received := range signals {
			if received == syscall.SIGWINCH {
				events <- sidecar.ShellEvent{Size: sidecar.SizeOf(os.Stdin)}
			} else {
				events <- sidecar.ShellEvent{Signal: received.(syscall.Signal)}
			}
		}
	}()
	return supervisor.ExecOnHost(s, s.place, shell, caller, argv)
}
