package server

import (
	"encoding/json"
	"net/http"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// screens streams a pane's screen as it changes. Where there is no more to
// follow, because the pane has exited or its sidecar is too old, it ends with
// what a capture gives.
func (s *server) screens(w http.ResponseWriter, request *http.Request, c caller, target records.Record) error {
	ctx, opened := request.Context(), false
	encoder, stream := json.NewEncoder(w), http.NewResponseController(w)
	send := func(text string) bool {
		opened = true
		return encoder.Encode(api.Captured{Pane: target.Pane, Text: text}) == nil && stream.Flush() == nil
	}
	if client, err := s.live(ctx, target.Pane); err == nil {
		_ = client.Screens(ctx, send) // The capture meets any fault that matters again.
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	still, err := s.capture(ctx, c, target, api.Capture{ANSI: true})
	if err == nil {
		send(still.Text)
	}
	if opened {
		return nil
	}
	return err
}
