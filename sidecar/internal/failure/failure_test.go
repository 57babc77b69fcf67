package failure

import (
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

func TestEachErrorHasItsKind(t *testing.T) {
	for kind, errors := range map[wire.FailureKind][]string{
		wire.FailureLimit: {
			"API Error: Request rejected (429) · This request would exceed your account's rate limit.",
			"You've hit your 5-hour limit · resets 7:43pm (Asia/Tokyo)",
			"You’ve hit your usage limit. To go on, use an API key.",
			"Credit balance is too low", "429|slow down", `"usage_limit_exceeded"|`,
		},
		wire.FailureAuth: {
			"Invalid API key · Fix external API key", "OAuth token revoked · Please run /login", "invalid x-api-key",
			"unexpected status 401 Unauthorized", "the agent is not signed in (Authentication required)",
		},
		wire.FailureOverloaded: {
			"API Error: 529 Overloaded.", "Selected model is at capacity. Please try a different model.",
			"503|try later",
		},
		wire.FailureContext: {
			"Prompt is too long", "Context limit reached", "Codex ran out of room in the model's context window.",
			"The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).",
			"ContextOverflowError|",
		},
		wire.FailureOther: {
			"", "API Error: 500 scripted trouble", "cannot reach http://127.0.0.1:42901", "the agent refused to go on",
		},
	} {
		for _, said := range errors {
			code, message, coded := strings.Cut(said, "|")
			if !coded {
				code, message = "", said
			}
			if got := Read(code, message, time.Now()).Kind; got != kind {
				t.Errorf("%q is %s; want %s", said, got, kind)
			}
		}
	}
}

func TestALimitResetsWhenTheAgentSays(t *testing.T) {
	now := time.Date(2026, 12, 30, 9, 0, 0, 0, time.FixedZone("", 3600))
	for said, want := range map[string]string{
		"resets 7:43pm (Asia/Tokyo)":            "2026-12-30T10:43:00Z",
		"resets 3am (UTC)":                      "2026-12-31T03:00:00Z",
		"resets Jan 2, 3pm (UTC)":               "2027-01-02T15:00:00Z",
		"resets Dec 31 at 3pm":                  "2026-12-31T14:00:00Z",
		"Try again at 10:37 AM.":                "2026-12-30T09:37:00Z",
		"try again at Jan 2nd, 2027 12:05 AM.":  "2027-01-01T23:05:00Z",
		"Try again in 2 days 3 hours 1 minute.": "2027-01-01T11:01:00Z",
		"Your quota will reset after 3h0m5s.":   "2026-12-30T11:00:05Z",
		"Retry later, or retry in 20.5s.":       "2026-12-30T08:00:20Z",
		"Try again later.":                      "0001-01-01T00:00:00Z",
		"resets 99pm":                           "0001-01-01T00:00:00Z",
	} {
		if got := Read("429", said, now).Resets.Format(time.RFC3339); got != want {
			t.Errorf("%q resets at %s; want %s", said, got, want)
		}
	}
}

func TestAQuotedBodyGivesItsMessage(t *testing.T) {
	got := Read("", `[API Error: {"error":{"code":429,"message":"slow down"}}]`, time.Now())
	if want := (wire.Failure{Kind: wire.FailureLimit, Message: "slow down"}); *got != want {
		t.Errorf("got %+v; want %+v", *got, want)
	}
}
