package supervisor

import (
	"context"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// ExecOnHost runs a program in a shell that is on a host, and returns its exit code. The bytes go through the
// relay alone, so the program outlasts a restart of the supervisor.
func ExecOnHost(
	ctx context.Context, place home.Place, shell api.Shell, caller sidecar.ShellCaller, argv []string,
) (code int, _ error) {
	return hosts.Link{Home: place.Home, Name: shell.Host}.Exec(ctx, shell.Shell, caller, argv)
}
