package httpapi

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestACallIsCheckedDecodedAndAnswered(t *testing.T) {
	w := testworld.New(t)
	handler := (&API{Launcher: w.Launcher}).Handler()
	token := string(w.Sidecar(w.Open("claude").Pane).LastStart().Token)
	w.Open("shell")
	for _, test := range []struct {
		call, token, body string
		code              int
		words             string
	}{
		{"GET /v1/panes/-", token, "", 200, `"own":true`},
		{"POST /v1/panes/p2/rename", "", `{"name":"two"}`, 200, `"name":"two"`},
		{"POST /v1/panes/two/rename", "", `{"name":`, 400, "cannot rename p2: unreadable request"},
		{"POST /v1/panes/p2/stop", token, "", 403, "cannot stop p2: pane p1 has the grant"},
		{"GET /v1/panes", "wrong", "", 403, "stale"},
		{"GET /v1/panes/p9", "", "", 404, "there is no pane"},
		{"POST /v1/panes/p2/wait", "", `{"states":["exited"],"timeout":1}`, 408, `"message":"timed out`},
		{"DELETE /v1/panes/p2", "", "", 409, "cannot remove p2: it is running"},
	} {
		method, path, _ := strings.Cut(test.call, " ")
		request, response := httptest.NewRequest(method, path, strings.NewReader(test.body)), httptest.NewRecorder()
		if test.token != "" {
			request.Header.Set("Authorization", "Bearer "+test.token)
		}
		handler.ServeHTTP(response, request)
		if response.Code != test.code || !strings.Contains(response.Body.String(), test.words) {
			t.Errorf("%s gave %d %s, want %d with %s", test.call, response.Code, response.Body, test.code, test.words)
		}
	}
}

func TestEveryRouteOnAPaneNeedsMoreThanAToken(t *testing.T) {
	for _, route := range (&API{Launcher: testworld.New(t).Launcher}).routes() {
		if strings.Contains(route.pattern, "{pane}") && (route.needs == access.Anyone || route.verb == "") {
			t.Errorf("%s lacks a permission or a verb", route.pattern)
		}
	}
}
