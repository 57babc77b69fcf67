package sidecar

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Enter is the main function of an ACP agent's session server. It becomes the
// program of argv, with the variables of the launch whose sidecar listens on
// socket. So the token is in no configuration, on no disk and on no command line.
func Enter(socket string, argv []string) error {
	variables, err := wire.OpVariables.Call(context.Background(), socket, wire.None{})
	if err != nil {
		return fmt.Errorf("cannot reach the pane that %s is to serve: %w", argv[0], err)
	}
	environ := launchspec.Environ(os.Environ())
	for _, entry := range variables {
		name, value, _ := strings.Cut(entry, "=")
		environ = environ.With(name, value)
	}
	path, err := LookPath(argv[0], environ, ".")
	if err == nil {
		err = syscall.Exec(path, argv, environ)
	}
	return fmt.Errorf("cannot run %s: %w", argv[0], err)
}

// Token returns the token of the pane's agent, for [launchspec.TokenWithSidecar].
func (c Client) Token(ctx context.Context) (launchspec.Token, error) {
	variables, err := wire.OpVariables.Call(ctx, c.Socket, wire.None{})
	return launchspec.Token(variables.Get(launchspec.EnvToken)), err
}
