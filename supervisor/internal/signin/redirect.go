package signin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/wait"
)

const (
	// signInTime is how long the person has.
	signInTime = 10 * time.Minute
	// pageTimeout bounds a browser's request, and the wait for its page to be sent.
	pageTimeout = 2 * time.Second
)

// A redirect is the address on loopback to which the authorization server sends the browser back.
type redirect struct {
	url      string
	listener net.Listener
	person   Person
}

// listenForRedirect listens at a fixed address, or with "" on any free port.
func listenForRedirect(fixed string, person Person) (*redirect, error) {
	at := "127.0.0.1:0"
	if parsed, err := url.Parse(fixed); fixed != "" && err == nil {
		at = parsed.Host
	}
	listener, err := net.Listen("tcp", at)
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w", err)
	}
	if fixed == "" {
		fixed = "http://" + listener.Addr().String() + "/callback"
	}
	return &redirect{fixed, listener, person}, nil
}

func (r *redirect) close() { r.listener.Close() }

// await sends the person to the page, and returns the query with which they come back.
func (r *redirect) await(ctx context.Context, page *url.URL) (url.Values, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTime, fmt.Errorf("nobody signed in within %v", signInTime))
	defer cancel()
	state, arrived := page.Query().Get("state"), make(chan url.Values, 1)
	web := &http.Server{
		Handler: greeter(state, arrived), ReadHeaderTimeout: pageTimeout, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = web.Serve(r.listener) }()
	defer func() {
		sent, cancel := context.WithTimeout(context.Background(), pageTimeout)
		defer cancel()
		_ = web.Shutdown(sent)
	}()
	r.person.Visit(page.String())
	for {
		select {
		case answer := <-arrived:
			return answer, refusalIn(answer)
		case pasted := <-r.person.Pasted:
			_, query, _ := strings.Cut(strings.Trim(pasted, " \t\r\n\"'<>"), "?")
			query, _, _ = strings.Cut(query, "#")
			answer, _ := url.ParseQuery(query)
			if err := checkAnswer(answer, state); err != nil {
				r.person.Mistaken(fmt.Errorf("%w; paste the whole address, which starts with %s", err, r.url))
				continue
			}
			return answer, refusalIn(answer)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// greeter passes on the browser's answer. Any other request, as from another web page, changes nothing.
func greeter(state string, arrived chan<- url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		answer := request.URL.Query()
		if err := checkAnswer(answer, state); err != nil {
			http.Error(w, "berth: "+err.Error(), http.StatusBadRequest)
			return
		}
		wait.Offer(arrived, answer)
		fmt.Fprintln(w, "berth has the answer. Close this page, and go back to your terminal.")
	}
}

func checkAnswer(answer url.Values, state string) error {
	switch {
	case answer.Get("code") == "" && answer.Get("error") == "":
		return errors.New("that is not the answer to a sign-in")
	case answer.Get("state") != state:
		return errors.New("that is the answer to another sign-in")
	}
	return nil
}

func refusalIn(answer url.Values) error {
	if answer.Get("error") == "" {
		return nil
	}
	reason := strings.TrimSuffix(answer.Get("error")+": "+answer.Get("error_description"), ": ")
	return errors.New("the sign-in was refused (" + reason + ")")
}
