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
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func detachFlag(command *cobra.Command) *bool {
	return command.Flags().BoolP("detach", "d", false, "do not attach")
}

// launchAction is for a command that runs a pane's program again. Afterwards it attaches, unless --detach is set
// or another terminal shows the pane.
func launchAction(
	command *cobra.Command, launch func(s *session, from api.Origin, pane string) (api.Launched, error),
) *cobra.Command {
	detachFlag(command)
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		pane, err := launch(s, from, optional(args))
		if err != nil {
			return err
		}
		err = s.launched(pane, from.Attach && !pane.Attached, false)
		if errors.Is(err, errNotReady) && command.Name() != "resume" { // Otherwise the person would do it again.
			return fmt.Errorf("the %s is done, but %w", command.Name(), err)
		}
		return err
	})
}

func atTerminal() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// checkText refuses what would not reach the program as it was given.
func checkText(words ...string) error {
	for _, word := range words {
		if !utf8.ValidString(word) {
			return fmt.Errorf("%.60q is not UTF-8, which is all that berth passes on", word)
		}
	}
	return nil
}

// launched ends a command that launched a program: it attaches, or prints the pane's id. With hide it first
// removes this command's arguments from the process list.
func (s *session) launched(pane api.Launched, attach, hide bool) error {
	warn(pane.Warnings)
	noteQueues(pane.Pane)
	if !attach && (pane.SettingUp || pane.SetUpFailed) && !pane.Existing {
		if err := s.awaitSetUp(&pane); err != nil {
			return err
		}
	}
	isUp := pane.State != sidecar.Starting && pane.State != sidecar.Exited
	isReady := pane.Plain || isUp && !pane.TaskPending && !pane.TaskRefused // A plain program may simply be done.
	if !attach && !isReady && !pane.Existing {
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
	if pane.State == sidecar.Blocked && !pane.TaskPending && !pane.Existing {
		notef(`%s asks %q; "berth question %[1]s" shows that`, pane.ID, pane.Question)
	}
	noteWithheld(pane.Withheld)
	if !s.json {
		fmt.Println(pane.ID)
	}
	return nil
}

// lastLines is how much is shown of the output of a pane that has failed to start.
const lastLines = 200

var errNotReady = errors.New("before it was ready")

// awaitStart gives an agent that no terminal shows some time to be ready and take its task, or to fail.
func (s *session) awaitStart(pane *api.Launched) error {
	startTimeout := 5 * time.Second
	if pane.TaskPending { // A question that came later would hold up the task unseen.
		startTimeout = time.Minute
	}
	states := []sidecar.State{sidecar.Idle, sidecar.Working, sidecar.Blocked, sidecar.Exited}
	_, _ = s.client.Wait(s, pane.ID, api.Wait{States: states, Timeout: startTimeout}) // A timeout is not a failure.
	if now, err := s.client.Pane(s, pane.ID); err == nil {
		pane.Pane = now
	}
	if pane.State == sidecar.Starting && !slices.Contains(pane.Warnings, pane.Warning) {
		warnAbout(pane.Pane)
	}
	if pane.TaskRefused {
		return fmt.Errorf("%s has started, but %s", pane.ID, pane.Warning)
	}
	if pane.TaskPending && pane.State == sidecar.Blocked {
		notef(`%s gets its task once you answer %q; "berth attach %[1]s" shows that`, pane.ID, pane.Question)
	} else if pane.TaskPending && pane.State == sidecar.Starting {
		notef(`%s is not ready yet, and gets its task once it is; "berth attach %[1]s" shows it`, pane.ID)
	}
	if pane.State != sidecar.Exited {
		return nil
	}
	screen, _ := s.client.Capture(s, pane.ID, api.Capture{Scrollback: lastLines})
	lines := strings.Split(strings.TrimSpace(screen.Text), "\n")
	return fmt.Errorf("%s %s %w:\n%s",
		pane.ID, programState(pane.Pane), errNotReady, strings.Join(lines[max(len(lines)-lastLines, 0):], "\n"))
}

// enter attaches like show. It first re-executes berth if the process's name or arguments must change.
func (s *session) enter(pane api.Launched, hide bool) error {
	if title := titleFor(pane.Pane); hide || title != os.Args[0] {
		if err := execPart(title, "show", append([]string{pane.ID, pane.DetachKey}, pane.Withheld...)...); hide {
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

// execPart replaces this process with one of berth's internal commands, under that process name.
func execPart(title, part string, args ...string) error {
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
	// This is printed last, since a full-screen program would erase it.
	defer noteWithheld(withheld)
	if s.place.Pane != "" {
		detachKey = "none" // The key belongs to the pane that we run in.
	}
	// One thread is quicker: with two, each key would wake the second as well.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	result, err := sidecar.Attach(s, s.place.Home, pane, sidecar.AttachOptions{
		In: os.Stdin, Out: os.Stdout, DetachKey: detachKey, Inside: s.place.Pane, SSHAgent: os.Getenv("SSH_AUTH_SOCK"),
		Seat: sidecar.SeatOf(os.Environ(), os.Stdin), Copied: s.clipboardSender(), MayFollow: s.mayFollow,
	})
	if errors.Is(err, sidecar.ErrGone) {
		switch back, gaveUp := s.awaitHost(result.Pane); {
		case gaveUp:
			err = nil
		case back && s.ownsTmuxPane:
			return execPart(os.Args[0], "view", string(s.place.Home), result.Pane)
		case back:
			return execPart(os.Args[0], "show", append([]string{result.Pane, detachKey}, withheld...)...)
		}
	}
	if errors.Is(err, sidecar.ErrGone) {
		exit := api.Wait{States: []sidecar.State{sidecar.Exited}, Timeout: 5 * time.Second}
		ended, _ := s.client.Wait(s, result.Pane, exit)
		result.ExitCode = ended.ExitCode
		if result.ExitCode == nil {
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
	s.noteLimitOf(result.Pane)
	return nil
}

// clipboardSender returns a function that passes copied text to tmux, in order and without blocking the output.
// If copies come too fast, it drops some.
func (s *session) clipboardSender() func(pane string, text []byte) {
	copies := make(chan func(), 4)
	go func() {
		for send := range copies {
			send()
		}
	}()
	return func(pane string, text []byte) {
		// The program owns the screen, so an error cannot be shown.
		wait.Offer(copies, func() { _ = s.client.Copy(s, pane, text) })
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
