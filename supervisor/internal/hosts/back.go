package hosts

import (
	"bytes"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// Header names the host that a call to the supervisor comes from. The relay
// sets it, whatever the host has sent.
const Header = "Berth-Host"

// serveBack takes the calls of the host's panes to the supervisor, which is all
// that a host can reach here.
func (r *relay) serveBack(session net.Listener) {
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(call *httputil.ProxyRequest) {
			call.Out.URL.Scheme, call.Out.URL.Host = "http", "berth"
			// Even an empty token keeps a call from passing for the person's, and
			// so with a supervisor that knows nothing of hosts too.
			call.Out.Header = http.Header{"Authorization": {call.In.Header.Get("Authorization")}, Header: {r.Name}}
		},
		Transport:     &http.Transport{DialContext: r.dialSupervisor, DisableKeepAlives: true},
		FlushInterval: -1,
		// Dropping the connection lets a client go on with the next supervisor.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     quiet,
	}
	_ = (&http.Server{Handler: whole(proxy), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}).Serve(session)
}

// whole reads a request to its end first. A proxy that is still passing one on
// loses an answer that comes early.
func whole(next http.Handler) http.Handler {
	const largest = 16 << 20 // The supervisor has a lower limit, and says so.
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, largest))
		if err != nil {
			http.Error(w, `{"code":"invalid","message":"the request is too large"}`, http.StatusBadRequest)
			return
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, request)
	})
}

func (r *relay) dialSupervisor(ctx context.Context, _, _ string) (net.Conn, error) {
	if conn, err := home.Dial(ctx, r.Home.Socket()); err == nil {
		return conn, nil
	}
	if err := r.Home.ReviveSupervisor(ctx); err != nil {
		return nil, err
	}
	return home.Dial(ctx, r.Home.Socket())
}
