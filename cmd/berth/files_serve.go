package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
)

// bearerEnv holds the bearer token of a files server. There is no flag for it, since anyone can read a command line.
const bearerEnv = "BERTH_FILES_TOKEN"

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve --root DIR [--writable] [--listen ADDRESS]",
		Short: "Offer folders over MCP, on standard input and output or on HTTP",
		Long: "Offer folders over MCP, on standard input and output. With --listen it is HTTP, and clients\n" +
			"must send the bearer token that is in --token-file, or else in " + bearerEnv + ".",
		Args: takes(0, 0),
	}
	server := supervisor.FileServer{Log: os.Stderr, Listening: func(url string) { fmt.Println(url) }}
	flags := command.Flags()
	flags.StringArrayVar(&server.Roots, "root", nil, "a folder `DIR` to offer; may be repeated")
	flags.BoolVar(&server.Writable, "writable", false, "allow writes")
	flags.BoolVar(&server.IgnoreClientRoots, "ignore-client-roots", false,
		"offer all the folders, even to a client that declares roots of its own")
	flags.StringVar(&server.MaxSize, "max-size", "", "read no file larger than `SIZE` (default 10MiB)")
	flags.StringVar(&server.Listen, "listen", "", "serve HTTP at `ADDRESS`, such as 127.0.0.1:7420, and print the URL")
	tokenFile := flags.String("token-file", "", "the `FILE` that holds the bearer token")
	// It needs no state folder, so it does not use action.
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		switch {
		case len(server.Roots) == 0:
			return usagef("name a folder with --root; there is no default")
		case server.Listen == "" && (*tokenFile != "" || flags.Changed("listen")):
			return usagef("HTTP needs an address, such as --listen 127.0.0.1:7420")
		case server.Listen != "":
			server.Bearer, err = readBearer(*tokenFile, server.Roots)
			if err != nil {
				return err
			}
		}
		ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		server.Version = version()
		return server.Serve(ctx)
	}
	return command
}

func readBearer(path string, roots []string) (string, error) {
	bearer := os.Getenv(bearerEnv)
	if path != "" {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("cannot read the bearer: %w", err)
		}
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, 64<<10))
		if err != nil {
			return "", fmt.Errorf("cannot read the bearer: %w", err)
		}
		bearer = strings.TrimPrefix(string(content), "\uFEFF")
		for _, root := range roots {
			if rest, err := filepath.Rel(realPath(root), realPath(path)); err == nil && filepath.IsLocal(rest) {
				return "", usagef("%s is inside the root %s, where every reader would get the bearer; move it",
					path, root)
			}
		}
	}
	bearer = strings.TrimSpace(bearer)
	switch {
	case bearer == "":
		return "", usagef("HTTP needs a bearer: put one in a file for --token-file, or in %s", bearerEnv)
	case strings.ContainsFunc(bearer, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", usagef("the bearer must be one word of ASCII")
	}
	return bearer, nil
}

// realPath returns an absolute path without links, or "" if it does not exist.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}
