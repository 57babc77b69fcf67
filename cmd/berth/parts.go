package main

import (
	"context"

	"github.com/berth/berth/fixtures/simulator"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
)

// writeManual is set in a build with the tag manual.
var writeManual func(dir string) error

// runPart runs one of the processes that berth starts from its own binary.
// These command lines are no interface, and change between builds.
func runPart(part string, args []string) error {
	switch {
	case part == "supervisor" && len(args) == 1:
		return supervisor.Serve(home.Home(args[0]), version())
	case part == "sidecar" && len(args) >= 1:
		return sidecar.Run(home.Home(args[0]), optional(args[1:]))
	case part == "leader":
		return sidecar.Lead()
	case part == "enter" && len(args) >= 2:
		return sidecar.Enter(args[0], args[1:])
	case part == "show" && len(args) >= 2:
		s, err := newSession(context.Background())
		if err != nil {
			return err
		}
		return s.show(args[0], args[1], args[2:])
	case part == "view" && len(args) == 2:
		return view(home.Home(args[0]), args[1])
	case part == "manual" && len(args) == 1 && writeManual != nil:
		return writeManual(args[0])
	case part == "look":
		return look()
	case part == "simulator":
		return exitCode(simulator.Main(args))
	default:
		return supervisor.ServePart(part, args, version())
	}
}
