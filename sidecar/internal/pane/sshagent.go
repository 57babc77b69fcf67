package pane

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const sshAgentVariable = "SSH_AUTH_SOCK"

// sshAgentLink is what the pane's program gets as SSH_AUTH_SOCK. A forwarded
// agent's socket goes away with its ssh connection, and a running program's
// environment cannot be changed; a link can.
func (p *pane) sshAgentLink() string { return filepath.Join(p.home.PaneDir(p.id), "ssh") }

// linkSSHAgent points the link at socket, and reports whether it does.
func (p *pane) linkSSHAgent(socket string) bool {
	const longestSocketPath = 103
	link := p.sshAgentLink()
	target, err := os.Stat(socket)
	if err != nil || target.Mode().Type() != fs.ModeSocket || !filepath.IsAbs(socket) || len(link) > longestSocketPath {
		return false
	}
	// This also keeps two panes' links from ever pointing at each other.
	if current, err := os.Stat(link); err == nil && os.SameFile(current, target) {
		return true
	}
	return renameio.Symlink(socket, link) == nil
}
