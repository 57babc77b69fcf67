package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// stamped is set by the linker, for a build that git cannot name.
var stamped string

func version() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func versionCommand() *cobra.Command {
	command := simpleCommand("version", "Print berth's version", takes(0, 0))
	return jsonAction(command, func(s *session, _ []string) error {
		build := struct {
			Version  string `json:"version"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if !s.json {
			fmt.Printf("berth %s (%s, %s)\n", build.Version, build.Go, build.Platform)
		}
		return s.finish(build, nil)
	})
}
