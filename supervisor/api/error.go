package api

import (
	"errors"
	"fmt"

	"github.com/berth/berth/supervisor/internal/protocol"
)

// An Error is the supervisor's answer to a call that failed.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Offer is set by a launch that waits for the person's word on a project.
	Offer *TrustOffer `json:"offer,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// A Code is the kind of an [Error].
type Code string

// The codes.
const (
	// Invalid occurs when the request itself is wrong.
	Invalid Code = "invalid"
	// NotFound occurs when no pane has that id or name.
	NotFound Code = "not_found"
	// Denied occurs when the caller's token is stale or its grant too narrow.
	Denied Code = "denied"
	// TimedOut occurs when the request's own time-out has passed.
	TimedOut Code = "timed_out"
	// Failed is every other failure.
	Failed Code = "failed"
)

// Errorf returns an [Error].
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of an error, which is [Failed] if it has none.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return Failed
}

// OfferOf returns the offer that an error carries, or nil.
func OfferOf(err error) *TrustOffer {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Offer
	}
	return nil
}

var (
	// ErrNotRunning occurs when no supervisor listens and none was to be started.
	ErrNotRunning = errors.New("the supervisor is not running")
	// ErrLost occurs when the supervisor ends in the middle of a call, which
	// may or may not have been carried out.
	ErrLost = protocol.ErrLost
)
