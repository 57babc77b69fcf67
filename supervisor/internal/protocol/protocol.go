// Package protocol has the parts of the supervisor's API that only berth's own
// processes use. Package api has the rest.
package protocol

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// LargestRequest is in bytes. It has room for any environment that a system allows.
const LargestRequest = 8 << 20

// ErrTooLarge occurs when a request has more.
var ErrTooLarge = fmt.Errorf(
	"the request is larger than %d MiB; send less at a time, or name a file", LargestRequest>>20)

// Heard is how far a listener has come in the events.
type Heard struct {
	Time time.Time `json:"time"`
	// Panes has those that were live then.
	Panes map[string]HeardOf `json:"panes"`
}

// HeardOf is the last event of one pane.
type HeardOf struct {
	SidecarPID int    `json:"sidecar_pid"`
	Seq        uint64 `json:"seq"`
}

// Named names a host or one of the services of the caller's own pane, or gives a pane its new name.
type Named struct {
	Name string `json:"name"`
}

// Copy is text that a pane's program has put on the clipboard.
type Copy struct {
	Text []byte `json:"text"`
}

// ServiceTools is what a service offers.
type ServiceTools struct {
	// Tools has every page of its list, as the service wrote each tool.
	Tools        []json.RawMessage `json:"tools"`
	Instructions string            `json:"instructions,omitempty"`
	Capabilities rpc.Object        `json:"capabilities,omitempty"`
}

// Digest is the same for two equal lists of tools.
func (t ServiceTools) Digest() string {
	text, _ := json.Marshal(t.Tools) // It has been through a decoder. Marshal writes it alike however it travelled.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// A Watch asks for what a service says outside any call.
type Watch struct {
	// Capabilities are the agent's, as an MCP client.
	Capabilities rpc.Object `json:"capabilities"`
}

// Streamed is the query of a call to a service whose notifications and requests are to come before its response,
// each on a line. Without it they go to the shims that watch.
const Streamed = "streamed"

// A Bridge is the way to a service for one turn.
type Bridge struct {
	// URL takes a JSON-RPC request, with Token as its bearer.
	URL   string           `json:"url"`
	Token launchspec.Token `json:"token"`
}

// ErrLost occurs when the supervisor ends in the middle of a call.
var ErrLost = errors.New(
	"the supervisor went away before it answered, so this may or may not have been done; look before you try again")

// Again repeats a call that is safe to repeat, for as long as supervisors come
// and go under it. It gives up on those that keep dying at once.
func Again[Result any](do func() (Result, error)) (result Result, err error) {
	const tries, atOnce, pause = 10, time.Second, 50 * time.Millisecond
	for short := 0; short < tries; short++ {
		began := time.Now()
		result, err = do()
		if !errors.Is(err, ErrLost) {
			break
		}
		if time.Since(began) > atOnce {
			short = 0
		} else {
			time.Sleep(pause) // One that is stopping drops each call until its socket closes.
		}
	}
	return result, err
}

// TimeLeft returns what remains of a time-out, for a call that is repeated. Zero stands for no time-out.
func TimeLeft(timeout time.Duration, began time.Time) time.Duration {
	if timeout <= 0 {
		return timeout
	}
	return max(timeout-time.Since(began), time.Millisecond)
}
