package hosts

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

// An ssh agent's socket goes away with its login, and a running program's
// environment cannot be changed; a link can. So there is one at each end: the
// relay's command gets one to the agent of the person's last command, and the
// host's panes one to the agent that the latest channel forwards.

const sshAgent = "SSH_AUTH_SOCK"

func sshAgentLink(h home.Home) string { return h.Path("ssh") }

// UseSSHAgent gives the relay's command the ssh agent of that environment, if
// it has one, even while that command runs.
func (l Link) UseSSHAgent(environ launchspec.Environ) {
	socket, err := filepath.EvalSymlinks(environ.Get(sshAgent))
	if info, _ := os.Stat(socket); err != nil || info == nil || info.Mode().Type() != fs.ModeSocket || !filepath.IsAbs(socket) {
		return
	}
	if current, _ := os.Readlink(l.path("ssh")); current != socket {
		_ = renameio.Symlink(socket, l.path("ssh")) // The command keeps the agent that it has.
	}
}

// throughLink returns the environment with the link in its agent's place.
func (l Link) throughLink(environ launchspec.Environ) launchspec.Environ {
	const longestSocketPath = 103
	if _, err := os.Stat(l.path("ssh")); err != nil || len(l.path("ssh")) > longestSocketPath {
		return environ
	}
	return environ.With(sshAgent, l.path("ssh"))
}
