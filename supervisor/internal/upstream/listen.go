package upstream

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
)

const (
	// openTimeout is how long Listen waits for the stream. Some servers send nothing until they have an event.
	openTimeout = 300 * time.Millisecond
	// maxListenPause bounds the wait before a stream that keeps ending is opened again.
	maxListenPause = time.Minute
)

var errNothingToHear = errors.New("the service has no stream of its own")

// Listen opens the stream of the messages that belong to no call, unless it is open. The stream is opened again
// when it ends. After an error it stays closed until the next Listen.
func (c *Conn) Listen() {
	c.mu.Lock()
	if c.endpoint != "" || c.listening != nil && c.listening.Err() == nil {
		c.mu.Unlock()
		return
	}
	ctx, stop := context.WithCancel(c.life)
	c.listening, c.stopListening = ctx, stop
	c.mu.Unlock()

	opened := make(chan struct{})
	go func() {
		done := sync.OnceFunc(func() { close(opened) })
		defer done()
		// A service that has no such stream is not asked again.
		if err := c.keepListening(ctx, done); !errors.Is(err, errNothingToHear) {
			stop()
		}
	}()
	wait.Within(openTimeout, opened)
}

// listenAfresh replaces the stream, after a change of what it is to carry.
func (c *Conn) listenAfresh() {
	c.mu.Lock()
	if c.stopListening != nil {
		c.stopListening()
	}
	c.mu.Unlock()
	c.Listen()
}

func (c *Conn) keepListening(ctx context.Context, opened func()) error {
	at := position{retry: resumePause}
	for pause := time.Duration(0); ; {
		began := time.Now()
		response, err := c.openOwnStream(ctx, at)
		if err != nil {
			return err
		}
		opened()
		_ = c.follow(newEventStream(response.Body, &at), nil) // However it ends, it is opened again.
		response.Body.Close()
		if time.Since(began) > pause+resumePause {
			pause = 0
		}
		pause = max(at.retry, min(2*pause+time.Millisecond, maxListenPause))
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Conn) openOwnStream(ctx context.Context, at position) (response *http.Response, err error) {
	if c.stateless() {
		return c.openSubscription(ctx)
	}
	response, err = c.openStream(ctx, at)
	if failure, ok := errors.AsType[*Error](err); ok &&
		(failure.Status == http.StatusMethodNotAllowed || errors.Is(err, errUnreadable)) {
		return nil, errNothingToHear
	}
	return response, err
}

func (c *Conn) openSubscription(ctx context.Context) (*http.Response, error) {
	state := c.current()
	changes := func(list string) bool { return rpc.Get[bool](rpc.Get[rpc.Object](state.Server, list), "listChanged") }
	wanted := mcp.NotificationSubscriptions{
		ToolsListChanged: changes("tools"), PromptsListChanged: changes("prompts"),
		ResourcesListChanged: changes("resources"), ResourceSubscriptions: state.Subscribed,
	}
	if string(rpc.Encode(wanted)) == "{}" {
		return nil, errNothingToHear
	}
	params := c.withClient(rpc.Object{}.With("notifications", wanted))
	request := rpc.Message{ID: rpc.Encode(c.lastID.Add(1)), Method: rpc.Listen, Params: params}
	response, err := c.sendMessage(ctx, request)
	if err == nil && mediaType(response.Header) != eventsType {
		response.Body.Close()
		return nil, errNothingToHear
	}
	return response, err
}
