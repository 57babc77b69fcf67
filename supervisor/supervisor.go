// Package supervisor runs the process that decides what berth launches, and
// has what a command can work out from the settings without that process.
// Package api talks to a running one.
package supervisor

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/doctor"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/server"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/shim"
	"github.com/berth/berth/supervisor/internal/signin"
	"github.com/berth/berth/supervisor/internal/tools"
)

// ServeMCP serves berth's tools on standard input and output, for the pane of
// that place.
func ServeMCP(ctx context.Context, place home.Place, version string) error {
	return tools.NewServer(place, version).Run(ctx, &mcp.StdioTransport{})
}

// A Setting is a key with the value in force.
type Setting = settings.Entry

// ReadSettings returns the setting with that key, or with "" all of them, and
// a warning for each key in the file that berth does not know.
func ReadSettings(path, key string) (found []Setting, warnings []string, err error) {
	config, err := settings.Load(path)
	if err != nil {
		return nil, nil, err
	}
	if key == "" {
		return config.Entries(), config.Warnings, nil
	}
	setting, err := config.Get(key)
	return []Setting{setting}, config.Warnings, err
}

// WriteSetting changes one key of the settings file, and keeps its comments.
func WriteSetting(path, key, value string) error { return settings.Set(path, key, value) }

// UnsetSetting removes a key or a table from the settings file, and keeps its comments. It reports whether the
// file had it.
func UnsetSetting(path, key string) (bool, error) { return settings.Unset(path, key) }

// SettingsText returns the content of the settings file, which need not load.
func SettingsText(path string) (string, error) { return settings.Text(path) }

// CheckSettings returns why a settings file with that content would not load, or else its warnings.
func CheckSettings(path, content string) ([]string, error) { return settings.Check(path, content) }

// ReplaceSettings writes the whole settings file, if that still has the text before and would then load.
func ReplaceSettings(path, before, after string) error { return settings.Replace(path, before, after) }

// A Finding is the result of one of [Diagnose]'s checks.
type Finding = doctor.Finding

// Diagnose checks all that a launch from this process depends on.
func Diagnose(ctx context.Context, place home.Place, from api.Origin, version string) []Finding {
	return doctor.Check(ctx, place, from.Environ, from.Dir, version)
}

// An Agent is one that berth knows, as it is on this machine.
type Agent = doctor.Agent

// Agents lists the agents that berth knows, and a warning for each description that does not load.
func Agents(ctx context.Context, place home.Place, from api.Origin) (all []Agent, warnings []string, _ error) {
	config, err := settings.Load(place.Settings)
	if err != nil {
		return nil, nil, err
	}
	all, warnings = doctor.Agents(ctx, place.Home, config, from.Environ, from.Dir)
	return all, warnings, nil
}

// OwnAgents returns the agents that the person describes beside the settings file, sorted by name.
// One whose file does not load has only its name, so that its launch can report the fault.
func OwnAgents(path string) (kinds launchspec.Kinds) {
	config := settings.DefaultsBeside(path)
	for _, name := range slices.Sorted(maps.Keys(config.OwnAgents)) {
		kinds = append(kinds, config.KindOrBare(name))
	}
	return kinds
}

// ServePart is the main function of the supervisor, and of each further process that it has
// started with [home.Internal]. The parts and their arguments are no interface.
func ServePart(part string, args []string, version string) error {
	switch {
	case part == "supervisor" && len(args) == 1:
		return server.Serve(home.Home(args[0]), version)
	case part == "relay" && len(args) == 2: // It owns a host's channel.
		return hosts.Relay(home.Home(args[0]), args[1])
	case (part == hosts.Part || part == hosts.TerminalPart) && len(args) == 1: // berth on a host.
		// A failure is reported by the next merge or removal of that worktree.
		go func() { _ = sidecar.RecoverMerges(context.Background(), home.Home(args[0])) }()
		ops := append(machine.Ops(), doctor.OnHost, files.OnHost)
		return hosts.Serve(home.Home(args[0]), part == hosts.TerminalPart, ops...)
	case part == "shim" && len(args) == 1: // The MCP server that stands in for a service.
		place, err := home.Find(os.Environ())
		if err != nil {
			return err
		}
		return shim.Serve(context.Background(), place, args[0], version)
	case part == "keyring" && len(args) == 2:
		return signin.ServeKeyring(args[0], args[1])
	default:
		return api.Errorf(api.Invalid, "%q is for berth's own use", home.Internal)
	}
}
