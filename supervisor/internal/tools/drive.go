package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
	Targets []string      `json:"targets,omitempty" jsonschema:"several panes: waits for all"`
	Any     bool          `json:"any,omitempty" jsonschema:"or for the first"`
	State   sidecar.State `json:"state,omitempty" jsonschema:"idle, working, blocked or exited"`
	Match   string        `json:"match,omitempty" jsonschema:"regexp"`
	QuietMS int           `json:"quiet_ms,omitempty"`
	timeoutArg
}

type waitedPane struct {
	ID       string           `json:"pane,omitempty"`
	State    sidecar.State    `json:"state,omitempty"`
	Match    string           `json:"match,omitempty"`
	ExitCode *int             `json:"exit_code,omitempty"`
	Outcome  sidecar.Outcome  `json:"outcome,omitempty"`
	Failure  *sidecar.Failure `json:"error,omitempty"`
	// QueuePaused keeps an idle agent whose queue stands still from looking finished.
	QueuePaused string `json:"queue_paused,omitempty"`
}

func waitedPaneOf(w api.Waited) waitedPane {
	return waitedPane{w.ID, w.State, w.Match, w.ExitCode, w.Outcome, w.Failure, w.QueuePaused}
}

// A waitResult is one pane, or with targets the panes that met the condition.
type waitResult struct {
	waitedPane
	Panes []waitedPane `json:"panes,omitempty"`
	// Warnings has the failures that did not keep another pane from ending a wait for any.
	Warnings []string `json:"warnings,omitempty"`
}

func waitFor(ctx context.Context, client *api.Client, in waitArgs) (waitResult, error) {
	wait := api.Wait{Match: in.Match, Quiet: time.Duration(in.QuietMS) * time.Millisecond, Timeout: in.timeout()}
	if in.State != "" {
		wait.States = []sidecar.State{in.State}
	}
	if len(in.Targets) == 0 {
		result, err := client.Wait(ctx, in.Target, wait)
		return waitResult{waitedPane: waitedPaneOf(result)}, err
	}
	if in.Target != "" {
		in.Targets = append([]string{in.Target}, in.Targets...)
	}
	return waitForSeveral(ctx, client, in.Targets, api.WaitSeveral{Wait: wait, Any: in.Any})
}

func waitForSeveral(
	ctx context.Context, client *api.Client, targets []string, wait api.WaitSeveral,
) (result waitResult, _ error) {
	panes, err := client.Distinct(ctx, targets)
	if err != nil {
		return result, err
	}
	wait.Failed = func(err error) { result.Warnings = append(result.Warnings, err.Error()) }
	met, err := client.WaitSeveral(ctx, panes, wait)
	for _, waited := range met {
		result.Panes = append(result.Panes, waitedPaneOf(waited))
	}
	if err == nil {
		return result, nil
	}
	// A tool's error is only text, so that must also tell of the panes that did not fail.
	lines := append([]string{err.Error()}, result.Warnings...)
	for _, waited := range met {
		lines = append(lines, fmt.Sprintf("%s met the condition, and was %s", waited.ID, waited.State))
	}
	return result, errors.New(strings.Join(lines, "\n"))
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
	Worktree string `json:"worktree,omitempty" jsonschema:"branch for its own worktree"`
}

func forkAgent(ctx context.Context, client *api.Client, in forkArgs) (paneResult, error) {
	return resultOfLaunch(client.Fork(ctx, in.Target, api.Fork{Place: api.InSplit, Worktree: in.Worktree}))
}
