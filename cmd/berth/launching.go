package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// This file is what the commands that launch have in common.

func detachFlag(command *cobra.Command) *bool {
	return command.Flags().BoolP("detach", "d", false, "do not attach")
}

func atTerminal() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// origin describes this command to the supervisor.
func origin(from supervisor.Launcher, detach bool) api.Origin {
	umask := syscall.Umask(0)
	syscall.Umask(umask)
	o := api.Origin{Environ: from.Environ, Dir: from.Dir, Umask: umask, Attach: !detach && atTerminal(), Seat: sidecar.SeatOf(from.Environ, os.Stdin)}
	if o.Attach {
		o.Size = sidecar.SizeOf(os.Stdin)
	}
	return o
}

// here is the origin of a command that launches from its own working folder.
func here(detach bool) (api.Origin, error) {
	from, err := launcher("")
	return origin(from, detach), err
}

// checkText refuses what would not reach the program as it was given.
func checkText(words ...string) error {
	for _, word := range words {
		if !utf8.ValidString(word) {
			return fmt.Errorf("%.60q is not UTF-8, which is all that berth passes on", word)
		}
	}
	return nil
}

// launched ends a launching command: it attaches, or says which pane it made.
// hide takes this command's arguments out of the process list first.
func (s *session) launched(pane api.Launched, attach, hide bool) error {
	warn(pane.Warnings)
	if !attach && pane.State == sidecar.Starting && !pane.Existing {
		if err := s.awaitStart(&pane); err != nil {
			return err
		}
	}
	if s.json {
		if err := printJSON(pane); err != nil {
			return err
		}
	}
	if attach {
		return s.enter(pane, hide)
	}
	noteWithheld(pane.Withheld)
	if !s.json {
		fmt.Println(pane.ID)
	}
	return nil
}

// awaitStart gives an agent that no terminal shows a few seconds to be ready, or to fail.
func (s *session) awaitStart(pane *api.Launched) error {
	const startTimeout, lastLines = 5 * time.Second, 200
	states := []sidecar.State{sidecar.Idle, sidecar.Working, sidecar.Blocked, sidecar.Exited}
	_, _ = s.client.Wait(s, pane.ID, api.Wait{States: states, Timeout: startTimeout}) // One that still starts has not failed.
	if now, err := s.client.Pane(s, pane.ID); err == nil {
		pane.Pane = now
	}
	if pane.State == sidecar.Starting && !slices.Contains(pane.Warnings, pane.Warning) {
		warnOf(pane.Pane)
	}
	if pane.State != sidecar.Exited {
		return nil
	}
	screen, _ := s.client.Capture(s, pane.ID, api.Capture{Scrollback: lastLines})
	lines := strings.Split(strings.TrimSpace(screen.Text), "\n")
	return fmt.Errorf("%s %s before it was ready:\n%s", pane.ID, stateOf(pane.Pane), strings.Join(lines[max(len(lines)-lastLines, 0):], "\n"))
}

// enter is show, in a process whose command line is fit to be seen.
func (s *session) enter(pane api.Launched, hide bool) error {
	if title := titleFor(pane.Pane); hide || title != os.Args[0] {
		if err := become(title, "show", append([]string{pane.ID, pane.DetachKey}, pane.Withheld...)...); hide {
			return err
		}
	}
	return s.show(pane.ID, pane.DetachKey, pane.Withheld)
}

// titleFor returns the name under which to show a pane. tmux takes its first
// word for pane_current_command, and names the window after that.
func titleFor(pane api.Pane) string {
	if os.Getenv("TMUX") == "" {
		return os.Args[0]
	}
	return filepath.Base(cmp.Or(pane.Profile, pane.Command)) + " (berth)"
}

// become replaces this process with one of berth's parts, under that name.
func become(title, part string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(self, append([]string{title, home.Internal, part}, args...), os.Environ())
}

func noteWithheld(names []string) {
	if len(names) > 0 {
		notef("withheld %s; to pass any on, list it in the setting env.keep", strings.Join(names, ", "))
	}
}

// show attaches this terminal to a pane, and ends with its program's exit code.
func (s *session) show(pane, detachKey string, withheld []string) error {
	// Said before, this would be wiped by a program that takes the whole screen.
	defer noteWithheld(withheld)
	if s.place.Pane != "" {
		detachKey = "none" // The key belongs to the pane that we run in.
	}
	// With a second thread free to run, each key would wake that one too.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	result, err := sidecar.Attach(s, s.place.Home, pane, sidecar.AttachOptions{
		In: os.Stdin, Out: os.Stdout, DetachKey: detachKey, Inside: s.place.Pane, SSHAgent: os.Getenv("SSH_AUTH_SOCK"),
		Seat: sidecar.SeatOf(os.Environ(), os.Stdin), Hooks: &sidecar.AttachHooks{Copied: s.copier(), MayFollow: s.mayFollow},
	})
	if errors.Is(err, sidecar.ErrGone) {
		switch back, left := s.awaitHost(result.Pane); {
		case left:
			err = nil
		case back && s.dedicated:
			return become(os.Args[0], "view", string(s.place.Home), result.Pane)
		case back:
			return become(os.Args[0], "show", append([]string{result.Pane, detachKey}, withheld...)...)
		}
	}
	if errors.Is(err, sidecar.ErrGone) {
		ended, _ := s.client.Wait(s, result.Pane, api.Wait{States: []sidecar.State{sidecar.Exited}, Timeout: 5 * time.Second})
		if result.ExitCode = ended.ExitCode; result.ExitCode == nil {
			return fmt.Errorf(`lost %s, because its sidecar is gone; "berth attach %[1]s" resumes it`, result.Pane)
		}
	} else if err != nil {
		return fmt.Errorf("cannot attach to %s: %w", result.Pane, err)
	}
	switch {
	case result.ExitCode != nil:
		return exitCode(*result.ExitCode)
	case result.Signal != 0:
		return exitCode(128 + int(result.Signal))
	}
	notef(`detached from %s; "berth attach %[1]s" returns to it`, result.Pane)
	return nil
}

// copier returns what hands copied text to tmux, in order and without holding
// the output up. Under a flood of copies, some are left out.
func (s *session) copier() func(pane string, text []byte) {
	copies := make(chan func(), 4)
	go func() {
		for hand := range copies {
			hand()
		}
	}()
	return func(pane string, text []byte) {
		select {
		case copies <- func() { _ = s.client.Copy(s, pane, text) }: // The screen is the program's, so nothing can be said.
		default:
		}
	}
}

// runDirect replaces berth with a program that holds no conversation.
func runDirect(preview supervisor.Preview, dir string) error {
	path, argv, environ, err := preview.Direct()
	if err != nil {
		return err
	}
	warn(preview.Warnings)
	if err := os.Chdir(dir); err != nil {
		return err
	}
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, argv, environ))
}
