package home

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
)

// Internal is the hidden command that runs berth's own processes, or parts: the supervisor, a sidecar and so on.
const Internal = "internal"

const supervisor = "supervisor"

// Spawn starts one of berth's parts in the background, listening on socket,
// in a session of its own and with none of this process's environment.
func (h Home) Spawn(binary, socket, part string, args ...string) (pid int, err error) {
	listener, err := bind(socket)
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	// Nothing but the trace of a crash is written to standard error.
	crashes, err := os.OpenFile(h.Path("crash.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer crashes.Close()

	cmd := exec.Command(binary, append([]string{Internal, part, string(h)}, args...)...)
	cmd.Dir = "/"
	cmd.Env = []string{launchspec.EnvDaemon + "=" + part}
	cmd.Stderr = crashes
	cmd.ExtraFiles = []*os.File{listener}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("cannot start the %s: %w", part, err)
	}
	go func() { _ = cmd.Wait() }()
	return cmd.Process.Pid, nil
}

// StartSupervisor starts the supervisor unless one is listening. Of several
// processes that call it at once, one does.
func (h Home) StartSupervisor(ctx context.Context) error {
	if h.Hosted() {
		return h.awaitLink(ctx)
	}
	return h.Start(ctx, h.Socket(), supervisor)
}

// ReviveSupervisor is [Home.StartSupervisor] for a process that may be of an old build. It starts the build
// that last ran as the supervisor.
func (h Home) ReviveSupervisor(ctx context.Context) error {
	if h.Hosted() {
		return h.awaitLink(ctx)
	}
	return h.start(ctx, nil, h.lastBuild, h.Socket(), supervisor)
}

// ReplaceSupervisor runs stopOld, and then starts the supervisor unless one is
// listening. Nobody else can start one in between.
func (h Home) ReplaceSupervisor(ctx context.Context, stopOld func() error) error {
	return h.start(ctx, func() error {
		// Copy the binary first. On a full disk that fails, and the old supervisor must then keep running.
		if _, err := h.install(); err != nil {
			return err
		}
		return stopOld()
	}, h.install, h.Socket(), supervisor)
}

// Start starts a part from a copy of this binary, unless one listens on socket.
func (h Home) Start(ctx context.Context, socket, part string, args ...string) error {
	return h.start(ctx, nil, h.install, socket, part, args...)
}

func (h Home) start(ctx context.Context, stopOld func() error, build func() (string, error), socket, part string,
	args ...string) error {
	if err := h.Create(); err != nil {
		return err
	}
	lock, err := h.Lock("start")
	if err != nil {
		return err
	}
	defer lock.Close()
	if stopOld != nil {
		if err := stopOld(); err != nil {
			return err
		}
	}
	if conn, err := Dial(ctx, socket); err == nil {
		return conn.Close()
	}
	binary, err := build()
	if err != nil {
		return err
	}
	if part == supervisor {
		_ = renameio.Symlink(binary, h.Path(lastBuildLink)) // Without the link, a sidecar starts its own build.
	}
	closeInheritedOnExec()
	_, err = h.Spawn(binary, socket, part, args...)
	return err
}

// closeInheritedOnExec keeps children from inheriting the descriptors that this process inherited. A supervisor
// that held a shell's pipe would keep it open for ever.
func closeInheritedOnExec() {
	for _, name := range Names("/dev/fd") {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// linkTimeout is how long a call from a pane on a host waits for a lost link to come back.
const linkTimeout = 5 * time.Second

// CreateHosted makes the state folder for the panes of another machine's supervisor. Its supervisor socket
// forwards to that machine.
func (h Home) CreateHosted() error {
	if err := h.Create(); err != nil {
		return err
	}
	return os.WriteFile(h.Path("hosted"), nil, 0o600)
}

// Hosted reports whether the folder's supervisor is on another machine.
func (h Home) Hosted() bool {
	_, err := os.Stat(h.Path("hosted"))
	return err == nil
}

// awaitLink polls, because a socket gives no event when somebody starts to listen on it.
func (h Home) awaitLink(ctx context.Context) error {
	for start := time.Now(); time.Since(start) < linkTimeout && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if conn, err := Dial(ctx, h.Socket()); err == nil {
			return conn.Close()
		}
	}
	return errors.New("the link to the machine that it runs on is down; try again later")
}

// Command prepares a program that berth runs for itself. It has no terminal, gets no variable but
// those, and is killed with its children when the context ends.
func Command(ctx context.Context, environ []string, dir, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = dir, append([]string{}, environ...) // A nil Env would be our own.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
