package api

import (
	"context"
	"io"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// Race asks what a race would be. The call changes nothing: the caller opens each pane with [Client.Run].
type Race struct {
	Origin
	// Profiles has one profile for each entrant. With none, the call finds the race that has the Name.
	Profiles []string `json:"profiles,omitempty"`
	// Name defaults to a free one, such as race3.
	Name string `json:"name,omitempty"`
	// Check replaces the project's own.
	Check string `json:"check,omitempty"`
	// Host and HostDir are as in [Run].
	Host    string `json:"host,omitempty"`
	HostDir string `json:"host_cwd,omitempty"`
}

// A RacePlan is a race that has been checked and named.
type RacePlan struct {
	Name string `json:"name"`
	// Check is the shell command that judges each entrant. It is empty if there is none.
	Check string `json:"check,omitempty"`
	// AtTop is set if that is the project's own, which runs at the top of a worktree.
	AtTop bool `json:"at_top,omitempty"`
	// Entrants has no ids in a new race. Each name is then for the pane and for its branch.
	Entrants []Pane `json:"entrants"`
}

// Score asks how much a pane has changed in its worktree, and runs a shell command if Check is set.
type Score struct {
	Origin
	Check string `json:"check,omitempty"`
	// AtTop runs that at the top of the worktree, and not in the folder where the pane began.
	AtTop bool `json:"at_top,omitempty"`
}

// Scored is the answer to a [Score].
type Scored struct {
	sidecar.Score
	// Seconds is how long the agent has been in the state working, since its pane last started.
	Seconds float64 `json:"seconds"`
}

// PlanRace checks and names a new race, or finds one that has begun.
func (c *Client) PlanRace(ctx context.Context, race Race) (RacePlan, error) {
	return protocol.Again(func() (RacePlan, error) { return act[RacePlan](ctx, c, "/race", race) })
}

// Score measures a pane's work, and copies the output of the check. A restart of the supervisor runs that again.
func (c *Client) Score(ctx context.Context, pane string, score Score, output io.Writer) (Scored, error) {
	return protocol.Again(func() (Scored, error) {
		return postStreaming[Scored](ctx, c, pane, "score", score, output)
	})
}
