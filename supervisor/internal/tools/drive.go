package tools

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A tool that waits always has a timeout. The longest must stay below launchspec.CallLimit.
const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = time.Hour
)

type timeoutArg struct {
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"default 120"`
}

func (p timeoutArg) timeout() time.Duration {
	if p.TimeoutSeconds <= 0 {
		return defaultTimeout
	}
	return max(time.Millisecond, time.Duration(min(p.TimeoutSeconds, maxTimeout.Seconds())*float64(time.Second)))
}

type sendArgs struct {
	target
	Text string   `json:"text,omitempty"`
	Keys []string `json:"keys,omitempty" jsonschema:"such as Enter, C-c, Up, Escape"`
}

func sendKeys(ctx context.Context, client *api.Client, in sendArgs) (paneResult, error) {
	return resultOf(client.Send(ctx, in.Target, api.Send{Text: in.Text, Keys: in.Keys}))
}

type captureArgs struct {
	target
	Scrollback int `json:"scrollback,omitempty" jsonschema:"lines of history"`
}

func capturePane(ctx context.Context, client *api.Client, in captureArgs) (api.Captured, error) {
	return client.Capture(ctx, in.Target, api.Capture{Scrollback: in.Scrollback})
}

type waitArgs struct {
	target
	State   sidecar.State `json:"state,omitempty" jsonschema:"idle, working, blocked or exited"`
	Match   string        `json:"match,omitempty" jsonschema:"regular expression"`
	QuietMS int           `json:"quiet_ms,omitempty"`
	timeoutArg
}

type waitResult struct {
	ID       string           `json:"pane"`
	State    sidecar.State    `json:"state"`
	Match    string           `json:"match,omitempty"`
	ExitCode *int             `json:"exit_code,omitempty"`
	Outcome  sidecar.Outcome  `json:"outcome,omitempty"`
	Failure  *sidecar.Failure `json:"error,omitempty"`
}

func waitFor(ctx context.Context, client *api.Client, in waitArgs) (waitResult, error) {
	wait := api.Wait{Match: in.Match, Quiet: time.Duration(in.QuietMS) * time.Millisecond, Timeout: in.timeout()}
	if in.State != "" {
		wait.States = []sidecar.State{in.State}
	}
	result, err := client.Wait(ctx, in.Target, wait)
	return waitResult{result.ID, result.State, result.Match, result.ExitCode, result.Outcome, result.Failure}, err
}

type promptArgs struct {
	target
	Text string `json:"text"`
	Wait bool   `json:"wait,omitempty" jsonschema:"return its answer"`
	timeoutArg
}

type promptResult struct {
	ID       string           `json:"pane"`
	State    sidecar.State    `json:"state"`
	Outcome  sidecar.Outcome  `json:"outcome,omitempty"`
	Answer   string           `json:"answer,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
	Failure  *sidecar.Failure `json:"error,omitempty"`
}

func promptAgent(ctx context.Context, client *api.Client, in promptArgs) (promptResult, error) {
	// Only the person can answer a permission question, so the wait ends when the agent asks one.
	result, err := client.Prompt(ctx, in.Target, api.Prompt{
		Text: in.Text, Wait: in.Wait, UntilBlocked: true, Timeout: in.timeout(),
	})
	return promptResult{result.ID, result.State, result.Outcome, result.Answer, result.Warnings, result.Failure}, err
}

type forkArgs struct {
	target
	Worktree string `json:"worktree,omitempty" jsonschema:"branch for a git worktree of its own"`
}

func forkAgent(ctx context.Context, client *api.Client, in forkArgs) (paneResult, error) {
	return resultOfLaunch(client.Fork(ctx, in.Target, api.Fork{Place: api.InSplit, Worktree: in.Worktree}))
}
