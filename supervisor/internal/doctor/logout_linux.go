package doctor

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// logout checks that systemd would leave the panes, and the children of that
// process, alone when the person logs out.
func (e *exam) logout(ctx context.Context, pid int) {
	ask := func(program string, args ...string) string {
		path, err := sidecar.LookPath(program, e.environ, e.dir)
		if err != nil {
			return ""
		}
		output, _ := e.command(ctx, nil, path, args...).Output() // Without systemd, nothing is ended.
		return strings.TrimSpace(string(output))
	}
	kills := func() bool {
		return ask("busctl", "get-property", "org.freedesktop.login1", "/org/freedesktop/login1", "org.freedesktop.login1.Manager", "KillUserProcesses") == "b true"
	}
	const linger = `run "loginctl enable-linger"`
	switch managed, exposed := isManaged(pid), e.inLoginSession(ctx); {
	case managed && ask("loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger", "--value") == "no":
		e.warn("logout", "your systemd user manager ends with your last session, and the panes with it", linger)
	case !managed && kills():
		e.warn("logout", "KillUserProcesses is on, so logging out ends the panes",
			`put berth.service in ~/.config/systemd/user, run "systemctl --user enable --now berth", and `+linger)
	case len(exposed) > 0 && kills():
		e.warn("logout", "KillUserProcesses is on, and these panes began in a login session: "+strings.Join(exposed, ", "), "stop and resume each")
	default:
		e.ok("logout", "nothing was found that would end the panes")
	}
}

// isManaged reports whether a process is under the user manager, and so in no login session.
func isManaged(pid int) bool {
	cgroup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return strings.Contains(string(cgroup), "/user@")
}

// inLoginSession names the panes of this machine that are not under the user manager.
func (e *exam) inLoginSession(ctx context.Context) (names []string) {
	panes, _ := api.NewClient(e.place).Panes(ctx) // The supervisor has a check of its own.
	for _, pane := range panes {
		if pane.Host == "" && pane.SidecarPID != 0 && !isManaged(pane.SidecarPID) {
			names = append(names, pane.ID)
		}
	}
	return names
}
