package acp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// connect puts the SDK on the agent's pipes.
func (d *driver) connect() {
	rest, pass := io.Pipe()
	d.conn = sdk.NewConnection(d.handle, input{d}, rest)
	d.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-d.conn.Done()
		rest.Close()
	}()
	d.busy.Go(func() {
		defer pass.Close()
		d.read(pass)
	})
}

// input is the agent's standard input.
type input struct{ d *driver }

// Write holds an error back until the agent's output has been read to its end,
// so that an agent that has exited counts as lost, and keeps its exit code.
func (i input) Write(message []byte) (int, error) {
	n, err := i.d.Stdin.Write(message)
	if err != nil {
		select {
		case <-i.d.conn.Done():
		case <-time.After(exitPatience):
		}
	}
	return n, err
}

// read acts on updates itself, and passes the rest of the agent's output to the
// SDK. That drops the connection when 1,024 updates are waiting, as they are
// when a long history is replayed to a slow terminal; here the agent waits.
func (d *driver) read(pass io.Writer) {
	reader := bufio.NewReaderSize(d.Stdout, 64<<10)
	for {
		line, err := reader.ReadBytes('\n')
		var message struct {
			Version string `json:"jsonrpc"`
			Method  string
			Params  json.RawMessage
		}
		var notification sdk.SessionNotification
		switch _ = json.Unmarshal(line, &message); {
		case message.Version == "":
			d.View.Note(string(bytes.TrimSpace(line))) // A wrapper script may print, too.
		case message.Method == claudeMessage:
			d.claudeSaid(message.Params)
		case message.Method != sdk.ClientMethodSessionUpdate:
			_, _ = pass.Write(line) // The SDK has said why it stopped reading.
		case json.Unmarshal(message.Params, &notification) == nil: // Later versions have more kinds.
			d.update(notification)
		}
		if err != nil {
			return
		}
	}
}

// handle answers the agent's requests. berth offers no files and no terminals:
// the agent runs beside them, and uses its own.
func (d *driver) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: d.asked(ctx, request)}, nil
}

// ask makes a request that only the agent's end cuts short.
func ask[Response any](d *driver, method string, request any) (Response, error) {
	return sdk.SendRequest[Response](d.conn, context.Background(), method, request)
}

// lost reports whether the agent can no longer be heard.
func (d *driver) lost() bool {
	select {
	case <-d.conn.Done():
		return true
	default:
		return false
	}
}

func hasCode(err error, like *sdk.RequestError) bool {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	return ok && refusal.Code == like.Code
}

// reason returns an agent's error in words. Many say "Internal error", and put
// the cause in the data.
func reason(err error) string {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err.Error()
	}
	var data struct{ Details, Message, Error string }
	if json.Unmarshal(refusal.Data, &data) != nil {
		_ = json.Unmarshal(refusal.Data, &data.Details) // It may be a bare string, or nothing.
	}
	cause := cmp.Or(data.Details, data.Message, data.Error)
	message := strings.TrimPrefix(refusal.Message, "Internal error: ")
	switch {
	case cause == "" || strings.Contains(message, cause):
		return message
	case message == "Internal error":
		return cause
	default:
		return message + ": " + cause
	}
}

// explain adds the next step to the reason, where there is one.
func (d *driver) explain(err error) string {
	if !hasCode(err, sdk.NewAuthRequired(nil)) {
		return reason(err)
	}
	const anyAgent = "sign in with its own command, or name its key's variable in the profile's env.keep"
	return "the agent is not signed in (" + reason(err) + "); " + cmp.Or(d.signIn, anyAgent)
}
