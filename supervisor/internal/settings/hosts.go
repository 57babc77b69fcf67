package settings

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Local stands for this machine, wherever a host is named.
const Local = "local"

const maxHostName = 32

// A Host is another machine that runs panes, or holds files.
type Host struct {
	Name string
	// Exec is a command, such as ssh, that runs the command appended to it on the host.
	Exec []string
	// Binary is a berth for the host's platform, on this machine.
	Binary string
	// Dir is the folder of a pane that is given none.
	Dir string
}

func newHost(name string) *Host { return &Host{Name: name} }

func hostSchema(host *Host) node {
	return node{keys: table{
		"exec":   list(&host.Exec, nil),
		"binary": text(&host.Binary, checkBinary),
		"dir":    text(&host.Dir, nil),
	}}
}

func checkBinary(path string) error {
	if path != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
		return errors.New(`it must be an absolute path, or start with "~/"`)
	}
	return nil
}

// complete checks no more than the name, which is also that of a folder.
func (h *Host) complete() error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	switch {
	case h.Name == Local:
		return fmt.Errorf("the name %q stands for this machine", Local)
	case h.Name == "" || len(h.Name) > maxHostName:
		return fmt.Errorf("a host's name has 1 to %d characters", maxHostName)
	case strings.Trim(h.Name, allowed) != "" || strings.ContainsAny(h.Name[:1], ".-"):
		return errors.New(`a host's name has only letters, digits, "_", and "-" or "." after the first`)
	}
	return nil
}

// Fixed returns the settings for a hosted agent, whose recipe is always the
// host's own berth. A command of this machine's means nothing there.
func (m MCP) Fixed() MCP {
	m.Command, m.Args = "", Defaults().MCP.Args
	return m
}

// HostNames returns the names of all hosts, sorted.
func (s Settings) HostNames() []string { return slices.Sorted(maps.Keys(s.Hosts)) }

// Host returns the named host, if it has a command.
func (s Settings) Host(name string) (Host, error) {
	const how = `run "berth config set hosts.%s.exec ssh,DESTINATION"`
	switch host := s.Hosts[name]; {
	case host == nil && len(s.Hosts) > 0:
		return Host{}, noSuch("host", name, s.HostNames())
	case host == nil:
		return Host{}, fmt.Errorf("there is no host %q; to add it, "+how, name, name)
	case len(host.Exec) == 0:
		return Host{}, fmt.Errorf("the host %s has no command; "+how, name, name)
	default:
		return *host, nil
	}
}
