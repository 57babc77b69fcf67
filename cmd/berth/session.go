package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// A session is what every command works with.
type session struct {
	context.Context
	place  home.Place
	client *api.Client
	json   bool
	// dedicated is set in a tmux pane that berth has opened.
	dedicated bool
}

func newSession(ctx context.Context) (*session, error) {
	place, err := home.Find(os.Environ())
	client := api.NewStartingClient(place)
	client.Prepare = sync.OnceFunc(func() { takeOver(ctx, place) })
	return &session{Context: ctx, place: place, client: client}, err
}

// action sets a command's code.
func action(command *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := checkNotEmpty(command, args); err != nil {
			return err
		}
		s, err := newSession(command.Context())
		if err != nil {
			return err
		}
		s.json, _ = command.Flags().GetBool("json")
		if s.place.Pane == "" && command.GroupID != "" && command.GroupID != aboutBerth {
			supervisor.WakeHosts(s, s.place, os.Environ())
		}
		return run(s, args)
	}
	return command
}

// checkNotEmpty refuses an empty option or pane, as from a variable that is not set. Either
// would count as left out, and the command would act somewhere else.
func checkNotEmpty(command *cobra.Command, args []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" {
			err = usagef("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	_, operands, _ := strings.Cut(command.Use, " ")
	if len(args) > 0 && args[0] == "" && strings.HasPrefix(strings.TrimPrefix(operands, "["), "PANE") {
		return usagef(`the pane is empty; give an id or a name, or "-" for the pane that this runs in`)
	}
	return err
}

// reporting sets the code of a command that takes --json.
func reporting(command *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	command.Flags().Bool("json", false, "print JSON")
	return action(command, run)
}

// optional returns the first argument, or "". For a pane, that is the caller's own.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// launcher returns this process as the start of a launch in dir, or with "" in
// the working folder.
func launcher(dir string) (supervisor.Launcher, error) {
	known, asked := os.Getenv("PWD"), dir != ""
	dir, err := filepath.Abs(dir)
	if err != nil && !asked && filepath.IsAbs(known) {
		dir, err = known, nil // It was removed, which matters only to a launch there.
	}
	if err != nil {
		return supervisor.Launcher{}, fmt.Errorf("cannot tell the working folder: %w", err)
	}
	environ := launchspec.Environ(os.Environ())
	// A relative path would mean another folder to the supervisor, and in a pane.
	if berthHome := environ.Get(home.Env); berthHome != "" && !filepath.IsAbs(berthHome) {
		berthHome, err = filepath.Abs(berthHome)
		environ = environ.With(home.Env, berthHome)
	}
	return supervisor.Launcher{Environ: environ, Dir: dir}, err
}
