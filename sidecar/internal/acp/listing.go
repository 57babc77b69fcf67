package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/quote"
)

const (
	// listCommand is berth's own command that shows the conversations which an agent has.
	listCommand = "conversations"
	// listTimeout and mostPages bound the reading of an agent's list.
	listTimeout = 10 * time.Second
	mostPages   = 100
	// mostShown is how many conversations listCommand shows.
	mostShown = 20
)

// eachListed passes the agent's conversations to visit, until that returns false. Without an error and
// without a false, it has passed all of them.
func eachListed(ctx context.Context, conn *sdk.Connection, visit func(sdk.SessionInfo) bool) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var request sdk.ListSessionsRequest
	for range mostPages {
		page, err := sdk.SendRequest[sdk.ListSessionsResponse](conn, ctx, sdk.AgentMethodSessionList, request)
		if err != nil {
			return err
		}
		for _, info := range page.Sessions {
			if !visit(info) {
				return nil
			}
		}
		if orZero(page.NextCursor) == "" {
			return nil
		}
		request.Cursor = page.NextCursor
	}
	return fmt.Errorf("it has more than %d pages", mostPages)
}

// findListed returns nil if the agent's whole list lacks the conversation.
func (c Connector) findListed(
	ctx context.Context, conn *sdk.Connection, id sdk.SessionId,
) (found *sdk.SessionInfo, _ error) {
	err := eachListed(ctx, conn, func(info sdk.SessionInfo) bool {
		if info.SessionId == id || c.idOf(info) == id {
			found = &info
		}
		return found == nil
	})
	return found, err
}

func (c Connector) idOf(info sdk.SessionInfo) sdk.SessionId {
	if c.IDOfKey != nil {
		return sdk.SessionId(c.IDOfKey(string(info.SessionId)))
	}
	return info.SessionId
}

// runList carries out [listCommand]. It shows those conversations whose title or folder has all the words.
func (d *driver) runList(ctx context.Context, words string) (string, error) {
	var found []sdk.SessionInfo
	err := eachListed(ctx, d.conn, func(info sdk.SessionInfo) bool {
		text := strings.ToLower(orZero(info.Title) + " " + info.Cwd)
		lacks := func(word string) bool { return !strings.Contains(text, word) }
		if !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), lacks) {
			found = append(found, info)
		}
		return true
	})
	if err != nil && len(found) == 0 {
		return "", errors.New("the agent cannot list its conversations: " + reason(err))
	}
	if len(found) == 0 {
		return "The agent lists no such conversation.", nil
	}
	slices.SortStableFunc(found, func(a, b sdk.SessionInfo) int { return updated(b).Compare(updated(a)) })
	var lines []string
	for _, info := range found[:min(len(found), mostShown)] {
		lines = append(lines, d.describeListed(info))
	}
	if more := len(found) - mostShown; more > 0 {
		lines = append(lines, fmt.Sprintf("… and %d more; add words of a title or a folder.", more))
	}
	if err != nil {
		lines = append(lines, "The list is not whole: "+reason(err))
	}
	return strings.Join(append(lines, `To go on with one, run "berth resume ID --profile PROFILE".`), "\n"), nil
}

// updated is zero if the agent gives no time.
func updated(info sdk.SessionInfo) time.Time {
	at, _ := time.Parse(time.RFC3339, orZero(info.UpdatedAt))
	return at
}

func (d *driver) describeListed(info sdk.SessionInfo) string {
	const longestTitle = 80
	parts := []string{string(d.idOf(info))}
	if at := updated(info); !at.IsZero() {
		parts = append(parts, at.Local().Format("2006-01-02 15:04"))
	}
	if title := orZero(info.Title); title != "" && title != string(info.SessionId) {
		parts = append(parts, quote.Shorten(title, longestTitle, "…"))
	}
	if d.idOf(info) == d.session {
		parts = append(parts, "(this one)")
	} else if info.Cwd != "" && info.Cwd != d.Dir {
		parts = append(parts, "in "+info.Cwd)
	}
	for i, part := range parts {
		parts[i] = strings.Join(strings.Fields(part), " ")
	}
	return strings.Join(parts, "  ")
}

// folder is [agent.Transcripts.Folder] for an agent that has no twin. It starts the agent only to read its list.
func (p peer) folder(ctx context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	plan.Pane, plan.MCP, plan.Services = nil, nil, nil
	launch := p.kind.Spec(plan).Render(launchspec.Runtime{Environ: environ, Password: launchspec.Token(rand.Text())})
	path, err := job.LookPathPastWrappers(plan.Command, p.kind.Traits().Command, environ, plan.Dir)
	if err != nil {
		return "" // The launch reports this, as it does each failure below.
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := home.Command(ctx, launch.Env, plan.Dir, path, launch.Argv[1:]...)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if inErr != nil || outErr != nil || cmd.Start() != nil {
		return ""
	}
	defer func() {
		stop()
		_ = cmd.Wait()
	}()
	conn := sdk.NewConnection(refuseRequests, stdin, stdout)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	greeting, err := sdk.SendRequest[greeting](conn, ctx, sdk.AgentMethodInitialize, introduction())
	if err != nil || greeting.AgentCapabilities.SessionCapabilities.List == nil {
		return ""
	}
	if info, _ := p.findListed(ctx, conn, sdk.SessionId(plan.Conversation.ID)); filepath.IsAbs(orZero(info).Cwd) {
		return info.Cwd
	}
	return ""
}
