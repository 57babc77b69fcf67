package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// awaitSetUp shows the output of a pane's set-up, and returns once that has succeeded.
func (s *session) awaitSetUp(pane *api.Launched) error {
	notef(`preparing the worktree of %s; "berth attach %[1]s" shows it live, and Ctrl-C here leaves it running`,
		pane.ID)
	shown := false
	// If the set-up is over already, or the link to its host drops, the pane's state tells how it went.
	_ = sidecar.Client{Socket: s.place.Home.PaneSocket(pane.ID)}.FollowSetUp(s, func(lines []string) bool {
		for _, line := range lines {
			fmt.Fprintln(os.Stderr, line)
			shown = true
		}
		return true
	})
	after, err := s.client.Wait(s, pane.ID, api.Wait{SetUp: true})
	if err != nil {
		return err
	}
	hadTask := pane.TaskPending
	pane.Pane = after.Pane
	if !pane.SetUpFailed {
		return nil
	}
	if !shown {
		screen, _ := s.client.Capture(s, pane.ID, api.Capture{Scrollback: lastLines})
		output := sidecar.WithoutSetUpAdvice(screen.Text) // The error below says that.
		fmt.Fprintln(os.Stderr, strings.TrimSpace(output))
	}
	return fmt.Errorf("%s was not set up: %s", pane.ID, sidecar.AfterFailedSetUp(pane.ID, hadTask))
}
