package doctor

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
)

// logout checks that systemd would leave the panes, and the children of that
// process, alone when the person logs out.
func (c *checker) logout(ctx context.Context, pid int) {
	ask := func(program string, args ...string) string {
		path, err := sidecar.LookPath(program, c.environ, c.dir)
		if err != nil {
			return ""
		}
		output, _ := home.Command(ctx, nil, c.dir, path, args...).Output() // Without systemd, nothing is ended.
		return strings.TrimSpace(string(output))
	}
	kills := func() bool {
		return ask("busctl", "get-property", "org.freedesktop.login1", "/org/freedesktop/login1",
			"org.freedesktop.login1.Manager", "KillUserProcesses") == "b true"
	}
	var exposed []string
	for _, pane := range c.localPanes(ctx) {
		if !isManaged(pane.SidecarPID) {
			exposed = append(exposed, pane.ID)
		}
	}
	const linger = `run "loginctl enable-linger"`
	switch managed := isManaged(pid); {
	case managed && ask("loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger", "--value") == "no":
		c.warn("logout", "your systemd user manager ends with your last session, and the panes with it", linger)
	case !managed && kills():
		c.warn("logout", "KillUserProcesses is on, so logging out ends the panes",
			`put berth.service in ~/.config/systemd/user, run "systemctl --user enable --now berth", and `+linger)
	case len(exposed) > 0 && kills():
		fault := "KillUserProcesses is on, and these panes began in a login session: " + strings.Join(exposed, ", ")
		c.warn("logout", fault, "stop and resume each")
	default:
		c.ok("logout", "nothing was found that would end the panes")
	}
}

// isManaged reports whether a process is under the user manager, and so in no login session.
func isManaged(pid int) bool {
	cgroup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return strings.Contains(string(cgroup), "/user@")
}
