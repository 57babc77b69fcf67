package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// OwnPane stands in a route for the caller's own pane.
const OwnPane = "-"

func paneRoute(pane string) string {
	return "/panes/" + strings.ReplaceAll(url.PathEscape(cmp.Or(pane, OwnPane)), ".", "%2E")
}

func get[Result any](ctx context.Context, c *Client, route string) (Result, error) {
	return protocol.Again(func() (Result, error) { return call[Result](ctx, c, http.MethodGet, route, nil) })
}

func post[Result any](ctx context.Context, c *Client, pane, action string, request any) (Result, error) {
	return act[Result](ctx, c, paneRoute(pane)+"/"+action, request)
}

// act makes a call that may change something. If the supervisor dies under it,
// the next one is started at once, and takes back what is half made.
func act[Result any](ctx context.Context, c *Client, route string, request any) (Result, error) {
	result, err := call[Result](ctx, c, http.MethodPost, route, request)
	if errors.Is(err, ErrLost) {
		_, _ = c.Status(ctx)
	}
	return result, err
}

// Status describes the supervisor.
func (c *Client) Status(ctx context.Context) (Status, error) { return get[Status](ctx, c, "/status") }

// Unread returns a line for each pane's record that the supervisor could not load.
func (c *Client) Unread(ctx context.Context) ([]string, error) {
	return get[[]string](ctx, c, "/unread")
}

// Shutdown stops the supervisor. The panes go on.
func (c *Client) Shutdown(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, http.MethodPost, "/shutdown", nil)
}

// Panes lists every pane, the exited ones too, oldest first.
func (c *Client) Panes(ctx context.Context) ([]Pane, error) { return get[[]Pane](ctx, c, "/panes") }

// Pane returns one pane.
func (c *Client) Pane(ctx context.Context, pane string) (Pane, error) {
	return get[Pane](ctx, c, paneRoute(pane))
}

// Run opens a pane in a new tab.
func (c *Client) Run(ctx context.Context, run Run) (Launched, error) {
	return act[Launched](ctx, c, "/panes", run)
}

// Split opens a pane in the tab of another.
func (c *Client) Split(ctx context.Context, pane string, run Run) (Launched, error) {
	return post[Launched](ctx, c, pane, "split", run)
}

// Resume runs a stopped pane, or a saved conversation, again.
func (c *Client) Resume(ctx context.Context, resume Resume) (Launched, error) {
	return act[Launched](ctx, c, "/resume", resume)
}

// Attach makes a pane ready for [sidecar.Attach], and resumes it if it has
// exited. The empty pane is here the latest one in the origin's folder.
func (c *Client) Attach(ctx context.Context, pane string, origin Origin) (Launched, error) {
	return act[Launched](ctx, c, "/attach", Resume{Origin: origin, Target: pane})
}

// Stop ends a pane's program, and the processes that it started, but for daemons that others use.
func (c *Client) Stop(ctx context.Context, pane string) (Stopped, error) {
	return post[Stopped](ctx, c, pane, "stop", nil)
}

// Remove forgets an exited pane, and removes its checkpoints and worktrees. The
// agent's conversation stays. Output gets what the project's teardown prints.
func (c *Client) Remove(ctx context.Context, pane string, remove Remove, output io.Writer) (Removed, error) {
	return postStreaming[Removed](ctx, c, pane, "remove", remove, output)
}

// Select gives a pane the focus, and shows it in the person's terminal.
func (c *Client) Select(ctx context.Context, pane string) (Pane, error) {
	return post[Pane](ctx, c, pane, "select", nil)
}

// Rename gives a pane a name.
func (c *Client) Rename(ctx context.Context, pane, name string) (Pane, error) {
	return post[Pane](ctx, c, pane, "rename", protocol.Named{Name: name})
}

// Resize sets the size of a pane that no terminal shows.
func (c *Client) Resize(ctx context.Context, pane string, size sidecar.Size) (Pane, error) {
	return post[Pane](ctx, c, pane, "resize", size)
}

// Capture returns a pane's screen.
func (c *Client) Capture(ctx context.Context, pane string, capture Capture) (Captured, error) {
	return protocol.Again(func() (Captured, error) { return post[Captured](ctx, c, pane, "capture", capture) })
}

// Send types into a pane.
func (c *Client) Send(ctx context.Context, pane string, send Send) (Pane, error) {
	return post[Pane](ctx, c, pane, "send", send)
}

// Wait waits for a pane. It goes on across a restart of the supervisor.
func (c *Client) Wait(ctx context.Context, pane string, wait Wait) (Waited, error) {
	began, timeout := time.Now(), wait.Timeout
	return protocol.Again(func() (Waited, error) {
		waited, err := post[Waited](ctx, c, pane, "wait", wait)
		wait.Timeout, wait.Since = protocol.TimeLeft(timeout, began), cmp.Or(wait.Since, began)
		return waited, err
	})
}

// Prompt submits text to an agent. It goes on across a restart of the
// supervisor, and the agent gets the text once.
func (c *Client) Prompt(ctx context.Context, pane string, prompt Prompt) (Prompted, error) {
	prompt.ID, prompt.Again = rand.Text(), nil
	return c.promptAs(ctx, pane, prompt, time.Now())
}

// promptAs submits a prompt that has its id.
func (c *Client) promptAs(ctx context.Context, pane string, prompt Prompt, began time.Time) (Prompted, error) {
	sent := prompt
	return protocol.Again(func() (Prompted, error) {
		prompted, err := post[Prompted](ctx, c, pane, "prompt", sent)
		if sent.Again != nil && err != nil && !errors.Is(err, ErrLost) && CodeOf(err) != TimedOut {
			err = fmt.Errorf("the supervisor was restarted, and the agent may have the prompt: %w", err)
		}
		sent.Text, sent.Again = "", &sidecar.Again{Text: prompt.Text, Began: began}
		sent.Timeout = protocol.TimeLeft(prompt.Timeout, began)
		return prompted, err
	})
}

// Interrupt ends an agent's turn.
func (c *Client) Interrupt(ctx context.Context, pane string) (Pane, error) {
	return post[Pane](ctx, c, pane, "interrupt", nil)
}

// ForgetHost removes the panes of an unreachable host, and returns them. It
// ends nothing that may still run there.
func (c *Client) ForgetHost(ctx context.Context, name string) ([]Pane, error) {
	return call[[]Pane](ctx, c, http.MethodPost, "/hosts/forget", protocol.Named{Name: name})
}
