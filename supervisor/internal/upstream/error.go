package upstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/berth/berth/supervisor/internal/rpc"
)

var (
	errUnreadable  = errors.New("its answer is not MCP; check the url")
	errTooLarge    = fmt.Errorf("its answer is larger than %d MiB", rpc.MaxMessage>>20)
	errStreamEnded = errors.New("it closed the connection before it had answered")
)

// An Error says what became of a request that has no answer. Its text may quote the service.
type Error struct {
	// Sent is set if the service may have had the request.
	Sent bool
	// SessionLost is set if the session is over, and the request was therefore not carried out.
	SessionLost bool
	// Status, Header and Body are those of an HTTP error. Without one, Cause is set.
	Status int
	Header http.Header
	Body   []byte
	Cause  error
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Cause.Error()
	}
	text := fmt.Sprintf("it answered %d %s", e.Status, http.StatusText(e.Status))
	if body := bytes.TrimSpace(e.Body); len(body) > 0 && mediaType(e.Header) != "text/html" {
		text += ": " + string(body)
	}
	return text
}

func (e *Error) Unwrap() error { return e.Cause }

// Challenged reports whether the service asks for a credential, or for another.
func (e *Error) Challenged() bool {
	return e.Status == http.StatusUnauthorized ||
		e.Status == http.StatusForbidden && e.Header.Get("Www-Authenticate") != ""
}

// Rejected reports whether the service has turned down a credential that it was sent. A 403 with a web page comes
// from something in front of it, such as a firewall.
func (e *Error) Rejected() bool {
	return e.Challenged() || e.Status == http.StatusForbidden && mediaType(e.Header) != "text/html"
}

// Busy reports whether the service has turned the request away because it gets too many.
func (e *Error) Busy() bool { return e.Status == http.StatusTooManyRequests }

// Answer returns the JSON-RPC error that came with an HTTP error, if there is one.
func (e *Error) Answer() (rpc.Answer, bool) {
	var response rpc.Message
	ok := json.Unmarshal(e.Body, &response) == nil && response.Error != nil && response.Error.Code != 0
	return rpc.Answer{Error: response.Error}, ok
}

// RetryAfter returns how long the service has asked to be left alone. It reports false if it has not asked.
func (e *Error) RetryAfter() (time.Duration, bool) {
	if e.Status != http.StatusTooManyRequests && e.Status != http.StatusServiceUnavailable {
		return 0, false
	}
	value := e.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0), true
	}
	return time.Second, e.Status == http.StatusTooManyRequests
}
