package worktree

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/berth/berth/sidecar/home"
)

// The blocks lie above the ports that development servers use by default, and below those that Linux and macOS
// give to outgoing connections.
const (
	firstPort     = 20000
	portsPerBlock = 10
	portBlocks    = 1200
)

// saveWithPorts gives the worktree a block of ports that no other has, and saves its facts. The search starts at
// a block that follows from the worktree's path, so that a branch usually gets the same ports again.
func (f *Facts) saveWithPorts() error {
	root := filepath.Dir(f.Top)
	lock, err := lockRoot(context.Background(), root)
	if err != nil {
		return err
	}
	defer lock.Close()
	taken := map[int]bool{}
	for _, name := range home.Names(root) {
		if other, err := readStoredFacts(filepath.Join(root, name)); err == nil && other.Top != f.Top {
			taken[other.Port] = true
		}
	}
	first := int(crc32.ChecksumIEEE([]byte(f.Top)) % portBlocks)
	for i := range portBlocks {
		f.Port = firstPort + (first+i)%portBlocks*portsPerBlock
		if !taken[f.Port] && f.PortInUse() == 0 {
			return f.Save()
		}
	}
	return fmt.Errorf("no block of %d ports is free from %d to %d; remove some worktrees",
		portsPerBlock, firstPort, firstPort+portBlocks*portsPerBlock-1)
}

// PortInUse returns a port of the worktree's block on which a program of any user listens, or 0.
func (f Facts) PortInUse() int {
	for port := f.Port; port != 0 && port < f.Port+portsPerBlock; port++ {
		listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if errors.Is(err, syscall.EADDRINUSE) {
			return port
		} else if err == nil {
			listener.Close()
		}
	}
	return 0
}
