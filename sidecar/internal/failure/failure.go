// Package failure reads the errors with which agents end or retry a turn.
package failure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// longestMessage bounds a message in characters. A proxy may answer with a whole page.
const longestMessage = 1000

// patterns is in order: "context limit reached" is no usage limit, and a usage limit's
// advice may mention an API key.
var patterns = []struct {
	kind    wire.FailureKind
	pattern string
}{
	{wire.FailureContext, `(prompt|input).(is.)?too.(long|large)|context.?(window|length|limit|overflow)` +
		`|input token count`},
	{wire.FailureLimit, `(rate|usage).?limit|\b(429|402)\b|quota|(hit|reached) your .{0,30}limit|limit reached` +
		`|resource.exhausted|too many requests|credit balance|billing|out of (credits|extra usage)`},
	{wire.FailureAuth, `authenticat|unauthori[sz]ed|\b401\b|api.?key|not (signed|logged) in|/login` +
		`|(sign|log) ?in again|ProviderAuth|token (has |was )?(expired|revoked)`},
	{wire.FailureOverloaded, `overloaded|(at|no) capacity|\b(503|529)\b|high demand|service unavailable`},
}

// Read tells what kind of error an agent has reported. code is whatever the agent gave
// beside the message, and now is in the agent's time zone.
func Read(code, message string, now time.Time) *wire.Failure {
	f := &wire.Failure{Kind: wire.FailureOther, Message: fmt.Sprintf("%.*s", longestMessage, innermost(message))}
	said := fmt.Sprintf("%s\n%.*s", code, longestMessage, message)
	for _, s := range patterns {
		if regexp.MustCompile(`(?i)` + s.pattern).MatchString(said) {
			f.Kind = s.kind
			break
		}
	}
	if f.Kind == wire.FailureLimit {
		f.Resets = resets(f.Message, now).Truncate(time.Second).UTC()
	}
	return f
}

// innermost returns the message of a provider's JSON that the agent has quoted whole.
func innermost(message string) string {
	var body struct{ Error struct{ Message string } }
	if i := strings.Index(message, "{"); i >= 0 {
		_ = json.NewDecoder(strings.NewReader(message[i:])).Decode(&body) // Other text stays as it is.
	}
	if body.Error.Message != "" {
		return innermost(body.Error.Message)
	}
	return strings.TrimSpace(message)
}

// resets returns the time that a message names for the end of a limit, or zero.
func resets(message string, now time.Time) time.Time {
	named := regexp.MustCompile(`(?i)(?:resets?|try again|retry) +(?:at |in |after |on )?(.+)`)
	for rest := message; ; {
		match := named.FindStringSubmatch(rest)
		if match == nil {
			return time.Time{}
		}
		rest = match[1]
		if wait := waitIn(rest); wait > 0 {
			return now.Add(wait)
		}
		if moment := momentIn(rest, now); !moment.IsZero() {
			return moment
		}
	}
}

// waitIn reads the duration that a text starts with, such as "3h0m0s" or "2 days 4 hours".
func waitIn(text string) (wait time.Duration) {
	part := regexp.MustCompile(`^(?:,? |,? and )?(\d+(?:\.\d+)?) ?(ms|[dhms])[a-z]*`)
	for match := part.FindStringSubmatch(text); match != nil; match = part.FindStringSubmatch(text) {
		span, _ := time.ParseDuration(match[1] + strings.Replace(match[2], "d", "h", 1))
		if match[2] == "d" {
			span *= 24
		}
		wait, text = wait+span, text[len(match[0]):]
	}
	return wait
}

// momentIn reads the time that a text starts with, such as "7:43pm (Asia/Tokyo)" or
// "Jan 2nd, 2027 10:37 AM". What it leaves out of the date is the next that fits.
func momentIn(text string, now time.Time) time.Time {
	match := regexp.MustCompile(
		`^(?:([A-Z][a-z]{2} \d+)[a-z]*,? (?:(\d{4}),? )?(?:at )?)?(\d+)(:\d\d)? ?([AaPp][Mm])(?: \(([\w/+-]+)\))?`).
		FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	day, year, zoneName := match[1], match[2], match[6]
	clock := match[3] + cmp.Or(match[4], ":00") + strings.ToUpper(match[5])
	if zone, err := time.LoadLocation(zoneName); zoneName != "" && err == nil {
		now = now.In(zone)
	}
	years, days := 1, 0
	if day == "" {
		day, years, days = now.Format("Jan 2"), 0, 1
	}
	year = cmp.Or(year, now.Format("2006"))
	moment, err := time.ParseInLocation("Jan 2 2006 3:04PM", day+" "+year+" "+clock, now.Location())
	if err == nil && moment.Before(now.Add(-time.Minute)) {
		return moment.AddDate(years, 0, days)
	}
	return moment
}

// A ClaudeRetry is what Claude Code says, in the chat lane and through its ACP connector, of
// a request that it will make again.
type ClaudeRetry struct {
	Attempt int    `json:"attempt"`
	Status  int    `json:"error_status"`
	Error   string `json:"error"`
}

// Reason returns the error, such as "rate limit (429)".
func (r ClaudeRetry) Reason() string {
	if r.Status == 0 {
		return "the request failed"
	}
	return fmt.Sprintf("%s (%d)", strings.ReplaceAll(r.Error, "_", " "), r.Status)
}
