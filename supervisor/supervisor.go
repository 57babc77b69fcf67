// Package supervisor runs the process that decides what berth launches, and
// has what a command can work out from the settings without that process.
// Package api talks to a running one.
package supervisor

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/doctor"
	"github.com/berth/berth/supervisor/internal/server"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/tools"
)

// Serve is the main function of the process that [home.Home.StartSupervisor]
// starts.
func Serve(h home.Home, version string) error { return server.Serve(h, version) }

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

// A Finding is the result of one of [Diagnose]'s checks.
type Finding = doctor.Finding

// Diagnose checks all that a launch from this process depends on.
func Diagnose(ctx context.Context, place home.Place, from Launcher, version string) []Finding {
	return doctor.Check(ctx, place, from.Environ, from.Dir, version)
}
