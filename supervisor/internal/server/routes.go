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
	"github.com/berth/berth/supervisor/internal/records"
)

// largestRequest has room for any environment that a system allows.
const largestRequest = 8 << 20

// none is the request of a route that takes none.
type none struct{}

type route struct {
	pattern string
	needs   permission
	handle  handler
}

// A handler gets the pane of the route's {pane}, or the zero record.
type handler struct {
	// verb opens the route's errors: "cannot stop p3: …".
	verb string
	do   func(http.ResponseWriter, *http.Request, caller, records.Record) error
}

// routes is the whole API. Resume and attach find their pane themselves, and
// then ask permit.
func (s *server) routes() []route {
	return []route{
		{"GET /status", anyone, plain(s.status)},
		{"POST /shutdown", managing, plain(s.shutdown)},
		{"GET /events", anyone, handler{do: s.events}},
		{"GET /panes", anyone, plain(s.list)},
		{"POST /panes", anyone, plain(s.run)},
		{"POST /resume", anyone, plain(s.resume)},
		{"POST /attach", anyone, plain(s.attach)},
		{"GET /panes/{pane}", anyone, onPane("describe", s.describe)},
		{"DELETE /panes/{pane}", reach, onPane("remove", s.remove)},
		{"POST /panes/{pane}/split", reach, onPane("split", s.split)},
		{"POST /panes/{pane}/stop", reach, onPane("stop", s.stopPane)},
		{"POST /panes/{pane}/handoff", reach, onPane("hand off", s.handoff)},
		{"POST /panes/{pane}/undo", reach, onPane("undo", s.undo)},
		{"POST /panes/{pane}/redo", reach, onPane("redo", s.redo)},
		{"POST /panes/{pane}/fork", reach, onPane("fork", s.fork)},
		{"POST /panes/{pane}/history", reach, onPane("show the history of", s.history)},
		{"POST /panes/{pane}/diff", reach, onPane("show a turn of", s.diff)},
		{"POST /panes/{pane}/select", reach, onPane("select", s.selectPane)},
		{"POST /panes/{pane}/rename", reach, onPane("rename", s.rename)},
		{"POST /panes/{pane}/resize", reach, onPane("resize", s.resize)},
		{"POST /panes/{pane}/capture", reach, onPane("capture", s.capture)},
		{"POST /panes/{pane}/wait", reach, onPane("wait for", s.wait)},
		{"POST /panes/{pane}/send", typing, onPane("send to", s.send)},
		{"POST /panes/{pane}/prompt", prompting, onPane("prompt", s.prompt)},
		{"POST /panes/{pane}/interrupt", typing, onPane("interrupt", s.interrupt)},
		{"POST /panes/{pane}/answer", personOnly, onPane("answer", s.answer)},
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
		if target, err = s.find(c, name); err != nil {
			return err
		}
	}
	if err = s.permit(c, route.needs, target); err == nil {
		request.Body = http.MaxBytesReader(w, request.Body, largestRequest)
		err = route.handle.do(w, request, c, target)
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
	_ = json.NewEncoder(w).Encode(api.Error{Code: code, Message: err.Error()})
}

func plain[Request, Result any](do func(context.Context, caller, Request) (Result, error)) handler {
	return onPane("", func(ctx context.Context, c caller, _ records.Record, request Request) (Result, error) {
		return do(ctx, c, request)
	})
}

func onPane[Request, Result any](verb string, do func(context.Context, caller, records.Record, Request) (Result, error)) handler {
	return handler{verb, func(w http.ResponseWriter, call *http.Request, c caller, target records.Record) error {
		// Only once the body is read to its end does a hang-up cancel the call.
		body, err := io.ReadAll(call.Body)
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
	}}
}
