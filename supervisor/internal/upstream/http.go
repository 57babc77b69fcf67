package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
)

const (
	sessionHeader = "Mcp-Session-Id"
	eventsType    = "text/event-stream"
	// maxErrorBody bounds what is read of an HTTP error.
	maxErrorBody = 1 << 20
	// maxResumes is how often in a row a stream is taken up again without a new event.
	maxResumes = 3
	// resumePause is the wait before that, unless the service has named one.
	resumePause = time.Second
	// drainTimeout is how long a stream has to end after its answer, so that its connection can be used again.
	drainTimeout = time.Second
)

func mediaType(header http.Header) string {
	name, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return name
}

// send makes one HTTP request in the session. Any error is an [*Error].
func (c *Conn) send(ctx context.Context, verb, to string, header http.Header, body []byte) (*http.Response, error) {
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), verb, to, bytes.NewReader(body))
	if err != nil {
		return nil, &Error{Cause: errors.New("its address is not a URL")}
	}
	maps.Copy(request.Header, header)
	state := c.current()
	if state.Version != "" {
		request.Header.Set("Mcp-Protocol-Version", state.Version)
	}
	if state.Session != "" {
		request.Header.Set(sessionHeader, state.Session)
	}
	response, err := c.options.HTTP.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok { // Its text has the URL, whose query may be secret.
		return nil, &Error{Sent: sent.Load(), Cause: cmp.Or(context.Cause(ctx), failed.Err)}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	failure := &Error{Sent: true, Status: response.StatusCode, Header: response.Header}
	failure.Body, _ = io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	// The specification says 404. Servers that follow the TypeScript SDK's examples say 400.
	namesSession := bytes.Contains(bytes.ToLower(failure.Body), []byte("session"))
	failure.SessionLost = (state.Session != "" || c.endpoint != "") &&
		(failure.Status == http.StatusNotFound || failure.Status == http.StatusBadRequest && namesSession)
	return nil, failure
}

func (c *Conn) sendMessage(ctx context.Context, message rpc.Message) (*http.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, " + eventsType}}
	if c.stateless() {
		c.addRoutingHeaders(header, message)
	}
	return c.send(ctx, http.MethodPost, cmp.Or(c.endpoint, c.options.URL), header, rpc.Encode(message))
}

// post sends a message. If it is the request of x, post also reads what comes back on that HTTP request.
func (c *Conn) post(ctx context.Context, message rpc.Message, x *call) error {
	// The request outlives ctx while the rest of its stream is read.
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	response, err := c.sendMessage(lasting, message)
	if err != nil {
		cancel(nil)
		return err
	}
	defer func() { go drain(response.Body, cancel) }()
	if message.Method == rpc.Initialize {
		c.change(func(s *State) { s.Session = response.Header.Get(sessionHeader) })
	}
	switch {
	case x == nil || c.endpoint != "":
	case mediaType(response.Header) == eventsType:
		err = c.readStream(ctx, response.Body, x)
	default:
		err = c.readBody(response.Body, x)
	}
	if err != nil {
		return &Error{Sent: true, Cause: cmp.Or(context.Cause(ctx), err)}
	}
	return nil
}

func drain(body io.ReadCloser, cancel context.CancelCauseFunc) {
	defer cancel(nil)
	defer time.AfterFunc(drainTimeout, func() { cancel(nil) }).Stop()
	_, _ = io.CopyN(io.Discard, body, maxErrorBody)
	body.Close()
}

func (c *Conn) readBody(body io.Reader, x *call) error {
	text, err := io.ReadAll(io.LimitReader(body, rpc.MaxMessage+1))
	switch {
	case err != nil:
		return errStreamEnded
	case len(text) > rpc.MaxMessage:
		return errTooLarge
	case c.receive(text, x) != nil || len(x.answer) == 0:
		return errUnreadable
	}
	return nil
}

// readStream reads the stream of a call. If that breaks off after an event with an id, it asks for the rest, which
// does not send the request again.
func (c *Conn) readStream(ctx context.Context, body io.Reader, x *call) error {
	at := position{retry: resumePause}
	err := c.follow(newEventStream(body, &at), x)
	for tries := 0; errors.Is(err, errStreamEnded) && at.lastID != "" && tries < maxResumes; tries++ {
		if wait.Sleep(ctx, at.retry) != nil {
			break
		}
		before := at.lastID
		if response, refused := c.openStream(ctx, at); refused == nil {
			err = c.follow(newEventStream(response.Body, &at), x)
			response.Body.Close()
		}
		if at.lastID != before {
			tries = -1
		}
	}
	return err
}

// openStream opens the session's own stream, or the rest of the one that has that position.
func (c *Conn) openStream(ctx context.Context, at position) (*http.Response, error) {
	header := http.Header{"Accept": {eventsType}}
	if at.lastID != "" {
		header.Set("Last-Event-Id", at.lastID)
	}
	response, err := c.send(ctx, http.MethodGet, c.options.URL, header, nil)
	if err == nil && mediaType(response.Header) != eventsType {
		response.Body.Close()
		return nil, &Error{Sent: true, Cause: errUnreadable}
	}
	return response, err
}
