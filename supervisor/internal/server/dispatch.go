package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

// none is the request of a route that takes none.
type none struct{}

type handler struct {
	// verb opens the route's errors: "cannot stop p3: …".
	verb string
	do   action
	// foreign takes the place of do on a foreign pane. Without it, one is refused.
	foreign action
	// lasts is set for a call that goes on reading, and so must end with the caller's right to.
	lasts bool
}

func (h handler) lasting() handler {
	h.lasts = true
	return h
}

// An action gets the pane of the route's {pane}, or the zero record.
type action func(http.ResponseWriter, *http.Request, caller, records.Record) error

func (h handler) serve(w http.ResponseWriter, request *http.Request, c caller, target records.Record) error {
	switch {
	case !isForeign(target):
		return h.do(w, request, c, target)
	case h.foreign != nil:
		return h.foreign(w, request, c, target)
	default:
		return errForeign
	}
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		pattern := strings.Replace(route.pattern, " ", " /v"+strconv.Itoa(api.Protocol), 1)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			err := s.dispatch(route, w, request)
			if errors.Is(err, context.Canceled) {
				// Dropping the connection lets a client go on with the next supervisor.
				panic(http.ErrAbortHandler)
			}
			if err != nil {
				// A client that is still writing would miss the refusal.
				_, _ = io.CopyN(io.Discard, request.Body, protocol.LargestRequest)
				refuse(w, err)
			}
		})
	}
	return mux
}

func (s *server) dispatch(route route, w http.ResponseWriter, request *http.Request) error {
	c, err := s.identify(request)
	if err != nil {
		return err
	}
	var target records.Record
	if name := request.PathValue("pane"); name != "" {
		if target, err = s.locate(request.Context(), c, name); err != nil {
			return err
		}
		if now, ok := s.panes.get(c.Pane); ok { // The person may have moved it too.
			c.Tab = now.Tab
		}
	}
	if err = s.permit(c, route.needs, target); err == nil {
		if route.handle.lasts && !c.isPerson() {
			ctx, stop := s.whilePermitted(request.Context(), c, target)
			defer stop()
			request = request.WithContext(ctx)
		}
		request.Body = http.MaxBytesReader(w, request.Body, protocol.LargestRequest)
		err = s.unlessCut(request.Context(), target, route.handle.serve(w, request, c, target))
	}
	if err != nil && target.Pane != "" && api.CodeOf(err) != api.TimedOut {
		return fmt.Errorf("cannot %s %s: %w", route.handle.verb, target.Pane, err)
	}
	return err
}

func refuse(w http.ResponseWriter, err error) {
	code := api.CodeOf(err)
	w.WriteHeader(map[api.Code]int{
		api.Invalid:  http.StatusBadRequest,
		api.NotFound: http.StatusNotFound,
		api.Denied:   http.StatusForbidden,
		api.TimedOut: http.StatusRequestTimeout,
		api.Failed:   http.StatusConflict,
	}[code])
	_ = json.NewEncoder(w).Encode(api.Error{Code: code, Message: advised(err), Offer: api.OfferOf(err)})
}

func plain[Request, Result any](do func(context.Context, caller, Request) (Result, error)) handler {
	return onPane("", func(ctx context.Context, c caller, _ records.Record, request Request) (Result, error) {
		return do(ctx, c, request)
	})
}

func onPane[Request, Result any](verb string, do func(context.Context, caller, records.Record, Request) (Result, error)) handler {
	return handler{verb: verb, do: overJSON(do)}
}

func overJSON[Request, Result any](do func(context.Context, caller, records.Record, Request) (Result, error)) action {
	return func(w http.ResponseWriter, call *http.Request, c caller, target records.Record) error {
		// Only once the body is read to its end does a hang-up cancel the call.
		body, err := io.ReadAll(call.Body)
		if errors.As(err, new(*http.MaxBytesError)) {
			return api.Errorf(api.Invalid, "%v", protocol.ErrTooLarge)
		}
		var request Request
		if err == nil && len(body) > 0 {
			err = json.Unmarshal(body, &request)
		}
		if err != nil {
			return api.Errorf(api.Invalid, "unreadable request: %v", err)
		}
		result, err := do(call.Context(), c, target, request)
		if err != nil {
			return err
		}
		_ = json.NewEncoder(w).Encode(result) // The client may have gone.
		return nil
	}
}
