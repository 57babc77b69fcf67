package httpapi

import (
	"context"
	"io"
	"net/http"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/records"
)

// streamType is the content type of an answer in [api.StreamLine]s.
const streamType = "application/x-ndjson"

// streaming is [onPane] for a function whose output the caller sees while it runs. An error before
// the first output is an ordinary refusal, and a later one is the stream's last line.
func streaming[Request, Result any](
	verb string, do func(context.Context, access.Caller, records.Record, Request, io.Writer) (Result, error),
) handler {
	serve := func(w http.ResponseWriter, call *http.Request, c access.Caller, pane records.Record) error {
		request, err := decode[Request](call)
		if err != nil {
			return err
		}
		send := func(line api.StreamLine) error {
			w.Header().Set("Content-Type", streamType)
			if !writeLines(w, line) {
				return context.Canceled
			}
			return nil
		}
		result, err := do(call.Context(), c, pane, request, &api.OutputWriter{Send: send})
		if err != nil {
			return err
		}
		return send(api.StreamLine{Result: result})
	}
	return handler{verb: verb, serve: serve}
}
