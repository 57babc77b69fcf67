package supervisor

import (
	"context"
	"os"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/doctor"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
)

// ServePart is the main function of each further process that a supervisor has
// started with [home.Internal]. The parts and their arguments are no interface.
func ServePart(part string, args []string, version string) error {
	switch {
	case part == "relay" && len(args) == 2: // It owns a host's channel.
		return hosts.Relay(home.Home(args[0]), args[1])
	case part == "host" && len(args) == 1: // berth on a host, with all that it can be asked.
		return hosts.Serve(home.Home(args[0]), append(machine.Streams(), doctor.OnHost.Stream(), files.OnHost.Stream())...)
	case part == "shim" && len(args) == 1: // The MCP server that stands in for a service.
		place, err := home.Find(os.Environ())
		if err != nil {
			return err
		}
		return bridge.ServeShim(context.Background(), place, args[0], version)
	default:
		return api.Errorf(api.Invalid, "%q is for berth's own use", home.Internal)
	}
}
