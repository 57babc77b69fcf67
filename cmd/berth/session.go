package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// A session is the state that every command works with.
type session struct {
	context.Context
	place  home.Place
	client *api.Client
	json   bool
	// ownsTmuxPane is set in a tmux pane that berth has opened.
	ownsTmuxPane bool
}

func sessionAt(ctx context.Context, place home.Place) *session {
	return &session{Context: ctx, place: place, client: api.NewStartingClient(place)}
}

// newSession returns the session for this process's environment. Its first call replaces an older supervisor.
func newSession(ctx context.Context) (*session, error) {
	place, err := home.Find(os.Environ())
	s := sessionAt(ctx, place)
	s.client.Prepare = sync.OnceFunc(func() { takeOver(ctx, place) })
	return s, err
}

func simpleCommand(use, short string, args cobra.PositionalArgs) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args}
}

// action makes run the code of a command.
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

// checkNotEmpty refuses an empty option or pane, such as an unset shell variable gives. It would count as left
// out, and the command would act on something else.
func checkNotEmpty(command *cobra.Command, args []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" {
			err = usagef("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	if len(args) > 0 && args[0] == "" && strings.HasPrefix(optional(operands(command.Use)), "PANE") {
		return usagef(`the pane is empty; give an id or a name, or "-" for the pane that this runs in`)
	}
	return err
}

// jsonAction is action for a command that takes --json.
func jsonAction(command *cobra.Command, run func(s *session, args []string) error) *cobra.Command {
	command.Flags().Bool("json", false, "print JSON")
	return action(command, run)
}

// withOrigin gives run the origin of this command. That asks to attach only if the command
// has the flag --detach, and it is not set.
func withOrigin(command *cobra.Command, run func(s *session, from api.Origin, args []string) error) *cobra.Command {
	return jsonAction(command, func(s *session, args []string) error {
		detach, noFlag := command.Flags().GetBool("detach")
		from, err := originIn("", detach || noFlag != nil)
		if err != nil {
			return err
		}
		return run(s, from, args)
	})
}

// optional returns the first argument, or "". For a pane, that is the caller's own.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// originIn describes this command to the supervisor, for a launch in dir. With "" it uses the working folder.
func originIn(dir string, detach bool) (api.Origin, error) {
	known, asked := os.Getenv("PWD"), dir != ""
	dir, err := filepath.Abs(dir)
	if err != nil && !asked && filepath.IsAbs(known) {
		dir, err = known, nil // The folder was removed, which matters only to a launch there.
	}
	if err != nil {
		return api.Origin{}, fmt.Errorf("cannot tell the working folder: %w", err)
	}
	environ := launchspec.Environ(os.Environ())
	// A relative path would mean another folder to the supervisor, and in a pane.
	if berthHome := environ.Get(home.Env); berthHome != "" && !filepath.IsAbs(berthHome) {
		berthHome, err = filepath.Abs(berthHome)
		environ = environ.With(home.Env, berthHome)
	}
	umask := syscall.Umask(0)
	syscall.Umask(umask)
	from := api.Origin{Environ: environ, Dir: dir, Umask: umask, Attach: !detach && atTerminal(),
		Seat: sidecar.SeatOf(environ, os.Stdin)}
	if from.Attach {
		from.Size = sidecar.SizeOf(os.Stdin)
	}
	return from, err
}
