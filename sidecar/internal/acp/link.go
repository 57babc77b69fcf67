package acp

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/wait"
)

// connect attaches the SDK to the agent's pipes. An agent that closes its output and does not exit is ended.
func (d *driver) connect() {
	rest, pass := io.Pipe()
	d.conn = sdk.NewConnection(d.handle, input{d}, rest)
	d.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-d.conn.Done()
		rest.Close()
		time.Sleep(exitTimeout)
		d.mu.Lock()
		defer d.mu.Unlock()
		if !d.ended {
			d.Pane.Fail("the agent runs on, but no longer speaks ACP")
		}
	}()
	d.busy.Go(func() {
		defer pass.Close()
		d.read(pass)
	})
}

// input is the agent's standard input.
type input struct{ d *driver }

// Write holds an error back until the agent's output has been read to its end,
// so that an agent that has exited counts as disconnected, and keeps its exit code.
func (i input) Write(message []byte) (int, error) {
	n, err := i.d.Stdin.Write(message)
	if err != nil {
		wait.Within(exitTimeout, i.d.conn.Done())
	}
	return n, err
}

// read handles updates itself, and passes the rest of the agent's output to the SDK. The SDK
// would drop the connection once 1,024 updates are waiting, as happens when a long history is
// replayed to a slow terminal. Here the agent has to wait instead. It would also drop it at a line of 10 MiB.
func (d *driver) read(pass io.Writer) {
	for line := range jsonl.Messages(d.Stdout) {
		var message struct {
			Version string `json:"jsonrpc"`
			Method  string
			Params  json.RawMessage
		}
		var notification sdk.SessionNotification
		_ = json.Unmarshal(line.Raw, &message)
		if line.Shortened {
			d.noteShortened(message.Params)
		}
		switch {
		case message.Version == "":
			d.View.Note(line.Excerpt()) // A wrapper script may print, too.
		case message.Method == claudeMessage:
			d.noteClaudeMessage(message.Params)
		case message.Method != sdk.ClientMethodSessionUpdate:
			_, _ = pass.Write(line.Raw) // The SDK has said why it stopped reading.
		case json.Unmarshal(message.Params, &notification) == nil: // Later versions have more kinds.
			d.update(notification)
		}
	}
}

// noteShortened notes the call, if any, that a message which was too large is about.
func (d *driver) noteShortened(params json.RawMessage) {
	var about struct {
		ToolCall, Update struct{ ToolCallID sdk.ToolCallId }
	}
	_ = json.Unmarshal(params, &about) // A response has none.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shortened = append(d.shortened, about.ToolCall.ToolCallID, about.Update.ToolCallID)
}

// handle answers the agent's requests. berth offers no files and no terminals:
// the agent runs beside them, and uses its own.
func (d *driver) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	switch method {
	case sdk.ClientMethodSessionRequestPermission:
		return serve(ctx, params, d.askPermission)
	case sdk.ClientMethodElicitationCreate:
		return serve(ctx, params, d.askForm)
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
}

func refuseRequests(_ context.Context, method string, _ json.RawMessage) (any, *sdk.RequestError) {
	return nil, sdk.NewMethodNotFound(method)
}

func serve[Request, Response any](
	ctx context.Context, params json.RawMessage, respond func(context.Context, Request) Response,
) (any, *sdk.RequestError) {
	var request Request
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return respond(ctx, request), nil
}

// ask makes a request that has no timeout. It fails early only if the agent exits.
func ask[Response any](d *driver, method string, request any) (Response, error) {
	return sdk.SendRequest[Response](d.conn, context.Background(), method, request)
}

// disconnected reports whether the agent can no longer be heard.
func (d *driver) disconnected() bool { return wait.Poll(d.conn.Done()) }
