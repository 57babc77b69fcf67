package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/supervisor/internal/rpc"
)

func TestEventsAreReadAsServersWriteThem(t *testing.T) {
	for stream, want := range map[string]string{
		"data: {}\n\n": "[ {}]",
		": hello\r\n\r\nevent:message\r\ndata:{\r\ndata: }\r\n\r\n":  "[message {\n}]",
		"id: 1\nretry: 5\ndata:\n\ndata: {}\n":                       "[ {}] at 1 after 5ms",
		"id: 1\ndata: {}\n\nid: 2\ndata: {\"cut":                     "[ {}] at 1 after 0s",
		"data: " + strings.Repeat("x", rpc.MaxMessage+9):             errTooLarge.Error(),
		strings.Repeat("data: "+strings.Repeat("x", 1<<20)+"\n", 17): errTooLarge.Error(),
	} {
		var at position
		got, events := "", newEventStream(strings.NewReader(stream), &at)
		for {
			name, data, err := events.next()
			if errors.Is(err, errTooLarge) {
				got = err.Error()
			}
			if err != nil {
				break
			}
			got += fmt.Sprintf("[%s %s]", name, data)
		}
		if at.lastID != "" {
			got += fmt.Sprintf(" at %s after %v", at.lastID, at.retry)
		}
		if got != want {
			t.Errorf("%.60q gives %q, want %q", stream, got, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, test := range []struct {
		status int
		value  string
		want   time.Duration
		asked  bool
	}{
		{429, "7", 7 * time.Second, true},
		{429, "", time.Second, true},
		{429, "-1", time.Second, true},
		{503, "Mon, 02 Jan 2006 15:04:05 GMT", 0, true},
		{503, "", time.Second, false},
		{500, "7", 0, false},
	} {
		got, asked := (&Error{Status: test.status, Header: http.Header{"Retry-After": {test.value}}}).RetryAfter()
		if got != test.want || asked != test.asked {
			t.Errorf("%+v: got %v, %v", test, got, asked)
		}
	}
}

// A recorder is a client that notes what it is sent, and answers each request with its method.
type recorder chan string

func (r recorder) Notify(message rpc.Message) { r <- string(rpc.Encode(message.Params)) }

func (r recorder) Ask(ctx context.Context, method string, _ rpc.Object) rpc.Answer {
	if method == "withdrawn" {
		<-ctx.Done()
		r <- "taken back"
	}
	return rpc.Answer{Result: rpc.Object{}.With("to", method)}
}

func TestWhatComesOnACallsStreamGoesToItsCaller(t *testing.T) {
	replies := make(chan string, 2)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		messages, _ := rpc.Decode(body)
		if !messages[0].IsRequest() {
			replies <- string(body)
			return
		}
		w.Header().Set("Content-Type", eventsType)
		for _, message := range []string{
			`{"method":"notifications/progress","params":{"progressToken":"` + string(messages[0].ID) + `"}}`,
			`{"method":"notifications/progress","params":{"progressToken":1}}`,
			`{"id":"a","method":"withdrawn"}`,
			`[{"method":"notifications/cancelled","params":{"requestId":"a"}},{"id":"b","method":"asked"}]`,
			`{"id":` + string(messages[0].ID) + `,"result":{"n":9007199254740993}}`,
		} {
			fmt.Fprintf(w, "data: %s\n\n", message)
		}
	}))
	defer web.Close()
	c := Resume(Options{URL: web.URL, HTTP: web.Client()}, State{Version: rpc.SessionVersions[0]})
	defer c.Leave(context.Canceled)
	caller := make(recorder, 3)
	got, err := c.Call(t.Context(), rpc.CallTool, rpc.Object{}.WithMeta("progressToken", "mine"), caller)
	all := fmt.Sprint(string(got.Result["n"]), err, " ", <-caller, <-caller, <-replies)
	const want = `9007199254740993<nil> {"progressToken":"mine"}taken back` +
		`{"jsonrpc":"2.0","id":"b","result":{"to":"asked"}}`
	if all != want {
		t.Errorf("got %s", all)
	}
}

func TestAWebPageIsNoService(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html>Welcome</html>")
	}))
	defer web.Close()
	_, err := Dial(t.Context(), Options{URL: web.URL, HTTP: web.Client()}, State{})
	if !errors.Is(err, errUnreadable) {
		t.Errorf("got %v", err)
	}
}
