package claude

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/form"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/question"
)

// elicitationReport starts the report of an MCP server's question.
const elicitationReport = "MCP input"

// elicitations has the open questions of MCP servers, oldest first. berth does not fill in Claude's own
// form: it collects the replies, cancels the dialog, and has the hook that follows put the result in.
type elicitations struct {
	mu    sync.Mutex
	open  []*elicitation
	count int
}

type elicitation struct {
	server, message string
	form            form.Form
	series          question.Series
	// result is set while berth is cancelling the dialog. closed is closed once that has gone.
	result *form.Result
	closed chan struct{}
}

// begin takes the hook that comes before a dialog. A form that berth cannot fill in gets no questions.
func (all *elicitations) begin(event jsonl.Value) {
	e := &elicitation{
		server: event.Get("mcp_server_name").Text(), message: event.Get("message").Text(), closed: make(chan struct{}),
	}
	parsed, err := form.Parse(strings.TrimSpace(e.server+" asks: "+e.message+" "+event.Get("url").Text()),
		json.RawMessage(event.Get("requested_schema")))
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open, all.count = append(all.open, e), all.count+1
	if err != nil {
		return
	}
	e.form, e.series.Questions = parsed, parsed.Questions()
	for i := range e.series.Questions {
		e.series.Questions[i].Key = strconv.Itoa(all.count)
	}
}

// end takes the hook that follows a dialog, and returns its output.
func (all *elicitations) end(event jsonl.Value) ([]byte, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	fromServer := func(e *elicitation) bool { return e.server == event.Get("mcp_server_name").Text() }
	i := slices.IndexFunc(all.open, func(e *elicitation) bool { return fromServer(e) && e.result != nil })
	if i < 0 {
		i = slices.IndexFunc(all.open, fromServer)
	}
	if i < 0 {
		return nil, nil
	}
	e := all.open[i]
	all.open = slices.Delete(all.open, i, i+1)
	close(e.closed)
	if e.result == nil {
		return nil, nil
	}
	type output struct {
		Event string `json:"hookEventName"`
		form.Result
	}
	return json.Marshal(map[string]output{"hookSpecificOutput": {"ElicitationResult", *e.result}})
}

func (all *elicitations) any() bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.open) > 0
}

func (all *elicitations) clear() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.open = nil
}

// shownIn returns the elicitation whose questions a dialog asks, or nil. The caller must hold mu.
func (all *elicitations) shownIn(d dialog) *elicitation {
	shown := agent.Letters(strings.Join(d.text, ""))
	i := slices.IndexFunc(all.open, func(e *elicitation) bool {
		return len(all.open) == 1 || strings.Contains(shown, agent.Letters(e.server)) &&
			strings.Contains(shown, agent.Letters(e.message))
	})
	if i < 0 || len(all.open[i].series.Questions) == 0 {
		return nil
	}
	return all.open[i]
}

// question returns what a dialog asks next. Without the hook there is only its text, and no way but to deny.
func (all *elicitations) question(d dialog) question.Question {
	all.mu.Lock()
	defer all.mu.Unlock()
	if e := all.shownIn(d); e != nil {
		return e.series.Current()
	}
	return question.Question{Type: question.Form, Text: strings.Join(d.text, "\n"), Truncated: true}
}

// answer notes a reply. After the last, it calls cancel until the dialog has gone: the first Esc may only fold a list.
func (all *elicitations) answer(ctx context.Context, d dialog, reply question.Reply, cancel func() error) error {
	e, err := all.take(d, reply)
	if e == nil && err == nil && reply.Deny {
		return cancel()
	} else if e == nil {
		return err
	}
	defer func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		e.result = nil
	}()
	for range 2 {
		if err := cancel(); err != nil && !errors.Is(err, question.ErrChanged) {
			return err
		}
		select {
		case <-e.closed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(keyTimeout):
		}
	}
	return errNoReaction
}

// take returns the elicitation if the reply is its last.
func (all *elicitations) take(d dialog, reply question.Reply) (*elicitation, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.shownIn(d)
	if e == nil {
		return nil, nil
	}
	if !reply.Deny {
		if err := e.form.Check(len(e.series.Replies), reply); err != nil {
			return nil, err
		}
		if len(e.series.Replies)+1 < len(e.series.Questions) {
			e.series.Take(reply)
			return nil, nil
		}
	}
	e.result = new(e.form.Result(append(e.series.Replies, reply)))
	return e, nil
}
