package main

import (
	"context"

	"github.com/berth/berth/fixtures/simulator"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
)

// runPart runs one of the processes that berth starts from its own binary.
// These command lines are no interface, and change between builds.
func runPart(part string, args []string) error {
	switch {
	case part == "supervisor" && len(args) == 1:
		return supervisor.Serve(home.Home(args[0]), version())
	case part == "sidecar" && len(args) == 2:
		return sidecar.Run(home.Home(args[0]), args[1])
	case part == "leader":
		return sidecar.Lead()
	case part == "show" && len(args) >= 2:
		s, err := newSession(context.Background())
		if err != nil {
			return err
		}
		return s.show(args[0], args[1], args[2:])
	case part == "simulator":
		return exitCode(simulator.Main(args))
	default:
		return usagef("%q is for berth's own use", home.Internal)
	}
}
