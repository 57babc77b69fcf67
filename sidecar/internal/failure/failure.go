// Package failure reads the errors with which agents end or retry a turn.
package failure

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// longestMessage bounds a message in characters. A proxy may answer with a whole page.
const longestMessage = 1000

type sign struct {
	kind    wire.FailureKind
	pattern *regexp.Regexp
}

// signs is in order: "context limit reached" is no usage limit, and a usage limit's
// advice may mention an API key.
var signs = sync.OnceValue(func() []sign {
	of := func(kind wire.FailureKind, words ...string) sign {
		return sign{kind, regexp.MustCompile(`(?i)` + strings.Join(words, "|"))}
	}
	return []sign{
		of(wire.FailureContext, `(prompt|input).(is.)?too.(long|large)`, `context.?(window|length|limit|overflow)`, `input token count`),
		of(wire.FailureLimit, `(rate|usage).?limit`, `\b(429|402)\b`, `quota`, `(hit|reached) your .{0,30}limit`, `limit reached`,
			`resource.exhausted`, `too many requests`, `credit balance`, `billing`, `out of (credits|extra usage)`),
		of(wire.FailureAuth, `authenticat`, `unauthori[sz]ed`, `\b401\b`, `api.?key`, `not (signed|logged) in`, `/login`, `(sign|log) ?in again`,
			`ProviderAuth`, `token (has |was )?(expired|revoked)`),
		of(wire.FailureOverloaded, `overloaded`, `(at|no) capacity`, `\b(503|529)\b`, `high demand`, `service unavailable`),
	}
})

// Read tells what kind of error an agent has reported. code is whatever the agent gave
// beside the message, and now is in the agent's time zone.
func Read(code, message string, now time.Time) *wire.Failure {
	f := &wire.Failure{Kind: wire.FailureOther, Message: fmt.Sprintf("%.*s", longestMessage, innermost(message))}
	said := fmt.Sprintf("%s\n%.*s", code, longestMessage, message)
	for _, s := range signs() {
		if s.pattern.MatchString(said) {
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
