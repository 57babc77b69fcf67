package home

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
)

// Internal is the hidden command under which berth runs its own parts.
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

// ReviveSupervisor is [Home.StartSupervisor] for a process that may be old. It
// starts the build that was the supervisor last.
func (h Home) ReviveSupervisor(ctx context.Context) error {
	if h.Hosted() {
		return h.awaitLink(ctx)
	}
	return h.start(ctx, nil, h.lastBuild, h.Socket(), supervisor)
}

// ReplaceSupervisor runs makeWay, and then starts the supervisor unless one is
// listening. Nobody else can start one in between.
func (h Home) ReplaceSupervisor(ctx context.Context, makeWay func() error) error {
	return h.start(ctx, func() error {
		// On a full disk, the supervisor that runs is the only one to be had.
		if _, err := h.install(); err != nil {
			return err
		}
		return makeWay()
	}, h.install, h.Socket(), supervisor)
}

// Start starts a part from a copy of this binary, unless one listens on socket.
func (h Home) Start(ctx context.Context, socket, part string, args ...string) error {
	return h.start(ctx, nil, h.install, socket, part, args...)
}

func (h Home) start(ctx context.Context, makeWay func() error, build func() (string, error), socket, part string, args ...string) error {
	if err := h.Create(); err != nil {
		return err
	}
	lock, err := h.Lock("start")
	if err != nil {
		return err
	}
	defer lock.Close()
	if makeWay != nil {
		if err := makeWay(); err != nil {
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
		_ = renameio.Symlink(binary, h.Path(lastBuildLink)) // Without it, a sidecar falls back on its own.
	}
	withholdOpenFiles()
	_, err = h.Spawn(binary, socket, part, args...)
	return err
}

// withholdOpenFiles keeps the descriptors that this process inherited from its
// children. A supervisor that held a shell's pipe would keep it open for good.
func withholdOpenFiles() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
