package tools

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A model's wait always ends.
const (
	usualTimeout   = 2 * time.Minute
	longestTimeout = time.Hour
)

type patience struct {
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"default 120"`
}

func (p patience) timeout() time.Duration {
	if p.TimeoutSeconds <= 0 {
		return usualTimeout
	}
	return max(time.Millisecond, time.Duration(min(p.TimeoutSeconds, longestTimeout.Seconds())*float64(time.Second)))
}

type typing struct {
	target
	Text string   `json:"text,omitempty"`
	Keys []string `json:"keys,omitempty" jsonschema:"such as Enter, C-c, Up, Escape"`
}

func sendKeys(ctx context.Context, client *api.Client, in typing) (changed, error) {
	return outcome(client.Send(ctx, in.Target, api.Send{Text: in.Text, Keys: in.Keys}))
}

type capturing struct {
	target
	Scrollback int `json:"scrollback,omitempty" jsonschema:"lines of history"`
}

func capturePane(ctx context.Context, client *api.Client, in capturing) (api.Captured, error) {
	return client.Capture(ctx, in.Target, api.Capture{Scrollback: in.Scrollback})
}

type waiting struct {
	target
	State   sidecar.State `json:"state,omitempty" jsonschema:"idle, working, blocked or exited"`
	Match   string        `json:"match,omitempty" jsonschema:"regular expression"`
	QuietMS int           `json:"quiet_ms,omitempty"`
	patience
}

type waited struct {
	ID       string           `json:"pane"`
	State    sidecar.State    `json:"state"`
	Match    string           `json:"match,omitempty"`
	ExitCode *int             `json:"exit_code,omitempty"`
	Outcome  sidecar.Outcome  `json:"outcome,omitempty"`
	Failure  *sidecar.Failure `json:"error,omitempty"`
}

func waitFor(ctx context.Context, client *api.Client, in waiting) (waited, error) {
	wait := api.Wait{Match: in.Match, Quiet: time.Duration(in.QuietMS) * time.Millisecond, Timeout: in.timeout()}
	if in.State != "" {
		wait.States = []sidecar.State{in.State}
	}
	result, err := client.Wait(ctx, in.Target, wait)
	return waited{result.ID, result.State, result.Match, result.ExitCode, result.Outcome, result.Failure}, err
}

type prompting struct {
	target
	Text string `json:"text"`
	Wait bool   `json:"wait,omitempty" jsonschema:"return its answer"`
	patience
}

type prompted struct {
	ID       string           `json:"pane"`
	State    sidecar.State    `json:"state"`
	Outcome  sidecar.Outcome  `json:"outcome,omitempty"`
	Answer   string           `json:"answer,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Failure  *sidecar.Failure `json:"error,omitempty"`
}

func promptAgent(ctx context.Context, client *api.Client, in prompting) (prompted, error) {
	// Only the person can answer a question, so there is no use in waiting one out.
	result, err := client.Prompt(ctx, in.Target, api.Prompt{Text: in.Text, Wait: in.Wait, UntilBlocked: true, Timeout: in.timeout()})
	return prompted{result.ID, result.State, result.Outcome, result.Answer, result.Warnings, result.Failure}, err
}

type forking struct {
	target
	Worktree string `json:"worktree,omitempty" jsonschema:"branch for a git worktree of its own"`
}

func forkAgent(ctx context.Context, client *api.Client, in forking) (changed, error) {
	return launched(client.Fork(ctx, in.Target, api.Fork{Place: api.InSplit, Worktree: in.Worktree}))
}
