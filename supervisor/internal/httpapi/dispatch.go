package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
)

type handler struct {
	// verb opens the route's errors: "cannot stop p3: …".
	verb string
	// serve gets the pane that the route names, or the zero record.
	serve func(http.ResponseWriter, *http.Request, access.Caller, records.Record) error
	// takesForeign is set if the pane may be a foreign one.
	takesForeign bool
	// lasts is set for a call that goes on reading, and so must end when the caller's permission does.
	lasts bool
}

func (h handler) foreignToo() handler {
	h.takesForeign = true
	return h
}

func (h handler) lasting() handler {
	h.lasts = true
	return h
}

// plain makes a handler of a function that names no pane.
func plain[Request, Result any](do func(context.Context, access.Caller, Request) (Result, error)) handler {
	return onPane("", func(ctx context.Context, c access.Caller, _ records.Record, request Request) (Result, error) {
		return do(ctx, c, request)
	})
}

// A paneCall serves a route that names a pane.
type paneCall[Request, Result any] func(context.Context, access.Caller, records.Record, Request) (Result, error)

// onPane makes a handler of a function whose request and result travel as JSON.
func onPane[Request, Result any](verb string, do paneCall[Request, Result]) handler {
	serve := func(w http.ResponseWriter, call *http.Request, c access.Caller, pane records.Record) error {
		request, err := decode[Request](call)
		if err != nil {
			return err
		}
		result, err := do(call.Context(), c, pane, request)
		if err == nil {
			_ = json.NewEncoder(w).Encode(result) // The client may have gone.
		}
		return err
	}
	return handler{verb: verb, serve: serve}
}

func decode[Request any](call *http.Request) (request Request, _ error) {
	// A hang-up cancels the call only once the body has been read to its end.
	body, err := io.ReadAll(call.Body)
	if errors.As(err, new(*http.MaxBytesError)) {
		return request, api.Errorf(api.Invalid, "%v", protocol.ErrTooLarge)
	}
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		return request, api.Errorf(api.Invalid, "unreadable request: %v", err)
	}
	return request, nil
}

// Handler returns the handler of all the routes.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range a.routes() {
		pattern := strings.Replace(route.pattern, " ", " /v"+strconv.Itoa(api.Protocol), 1)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			err := a.dispatch(route, w, request)
			if errors.Is(err, context.Canceled) {
				panic(http.ErrAbortHandler) // Dropping the connection lets a client go on with the next supervisor.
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

func (a *API) dispatch(route route, w http.ResponseWriter, request *http.Request) error {
	c, err := access.Identify(a.Panes, request.Header)
	if err != nil {
		return err
	}
	var pane records.Record
	if name := request.PathValue("pane"); name != "" {
		pane, err = a.Layouts.Locate(request.Context(), c, name)
		if err != nil {
			return err
		}
		c = c.InCurrentTab(a.Panes)
	}
	err = c.Permit(a.Panes, route.needs, pane)
	if err == nil && pane.Foreign && !route.takesForeign {
		err = fmt.Errorf("it is a %s pane in which berth runs nothing", pane.Shown.Layout)
	}
	if err == nil {
		if route.lasts && !c.IsPerson() {
			ctx, stop := c.WhilePermitted(request.Context(), a.Panes, pane)
			defer stop()
			request = request.WithContext(ctx)
		}
		request.Body = http.MaxBytesReader(w, request.Body, protocol.LargestRequest)
		err = a.Monitor.Explain(request.Context(), pane, route.serve(w, request, c, pane))
	}
	if err != nil && pane.Pane != "" && api.CodeOf(err) != api.TimedOut {
		return fmt.Errorf("cannot %s %s: %w", route.verb, pane.Pane, err)
	}
	return err
}

func refuse(w http.ResponseWriter, err error) {
	refusal := api.Error{Code: api.CodeOf(err), Message: err.Error(), Offer: api.OfferOf(err)}
	// This goes by the text, which is all that comes from a sidecar or from git.
	if strings.Contains(strings.ToLower(refusal.Message), syscall.ENOSPC.Error()) {
		refusal.Message += "; make room on that disk, and try again"
	}
	if w.Header().Get("Content-Type") == streamType { // The status has been sent.
		writeLines(w, api.StreamLine{Error: &refusal})
		return
	}
	w.WriteHeader(map[api.Code]int{
		api.Invalid:  http.StatusBadRequest,
		api.NotFound: http.StatusNotFound,
		api.Denied:   http.StatusForbidden,
		api.TimedOut: http.StatusRequestTimeout,
		api.Failed:   http.StatusConflict,
	}[refusal.Code])
	_ = json.NewEncoder(w).Encode(refusal)
}
