package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func logoutCommand() *cobra.Command {
	return withOrigin(&cobra.Command{
		Use:     "logout SERVICE",
		Short:   "End a login at once, in running turns too",
		Example: "  berth logout notes",
		Args:    takes(1, 1),
	}, func(s *session, from api.Origin, args []string) error {
		return s.finish(shownLogin{Name: args[0]}, s.logout(from, args[0]))
	})
}

func (s *session) logout(from api.Origin, name string) error {
	out, err := supervisor.Logout(s, s.place, from, name)
	warnNotRevoked(out)
	switch {
	case err != nil:
		return fmt.Errorf("cannot sign out of %s: %w", name, err)
	case s.json:
	case out.Found:
		printText("Signed out of " + name + ".")
	default:
		notef("there was no login for %s", name)
	}
	return nil
}

func warnNotRevoked(out supervisor.LoggedOut) {
	if out.NotRevoked != nil {
		notef("warning: berth has deleted the tokens, but could not have them revoked: %v", out.NotRevoked)
	}
}
