package acp

import (
	"cmp"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/transcript"
)

// A UsageStyle is how an agent reports its tokens. The protocol leaves that open.
type UsageStyle int

// The styles.
const (
	// UsageOfTurn is the sum of a turn's requests, in the response to its prompt.
	UsageOfTurn UsageStyle = iota
	// UsageSinceStart is the sum since the agent started.
	UsageSinceStart
	// UsageOfLastRequest leaves out all other requests of the turn. berth then counts no tokens, only the cost.
	UsageOfLastRequest
	// UsageInMessages is that of each request, in the _meta of a piece of a message.
	UsageInMessages
)

// sumsSinceStart reports whether the agent that introduces itself by that name has [UsageSinceStart]. A profile
// of the generic kind may run it, and each turn would then count all earlier ones again.
func sumsSinceStart(name string) bool { return name == "Copilot" || name == "hermes-agent" }

// A meter turns what an agent reports of its usage into a bill for each turn.
type meter struct {
	style UsageStyle
	// billed is the last sum of [UsageSinceStart], and unbilled this turn's sum of [UsageInMessages].
	billed, unbilled transcript.Tokens
	model            string
	// context and window are the tokens that the context has, and can hold.
	context, window int64
	// dollars is the conversation's cost so far, and billedDollars that before this turn. Each is nil if not known.
	dollars, billedDollars *float64
}

// note takes an update. Outside a turn, the cost is that of turns which have had their bill.
func (m *meter) note(u sdk.SessionUsageUpdate, inTurn bool) {
	m.context, m.window = max(u.Used, 0), max(u.Size, 0)
	if u.Cost != nil && u.Cost.Currency == "USD" {
		m.dollars = &u.Cost.Amount
	}
	if !inTurn {
		m.billedDollars = cmp.Or(m.dollars, m.billedDollars)
	}
}

// noteMessage takes the _meta of a piece of a message in a turn.
func (m *meter) noteMessage(meta sdk.Meta) {
	var usage sdk.Usage
	if m.style == UsageInMessages && meta.Get("usage", &usage) == nil {
		m.unbilled = m.unbilled.Plus(tokensOf(usage))
	}
}

// bill returns a whole turn as one request, or nil if the agent has reported neither tokens nor a cost.
func (m *meter) bill(usage *sdk.Usage) *transcript.Request {
	request := transcript.Request{Model: m.model, Aside: true, Summed: true, Context: m.context, Window: m.window}
	switch {
	case m.style == UsageInMessages:
		request.Tokens, m.unbilled = m.unbilled, transcript.Tokens{}
	case usage == nil:
	case m.style == UsageOfTurn:
		request.Tokens = tokensOf(*usage)
	case m.style == UsageSinceStart:
		request.Tokens = m.sinceLastBill(tokensOf(*usage))
	}
	if m.dollars != nil && m.billedDollars != nil {
		request.Dollars = max(*m.dollars-*m.billedDollars, 0)
	}
	m.billedDollars = cmp.Or(m.dollars, m.billedDollars)
	if request.Tokens == (transcript.Tokens{}) && request.Dollars == 0 {
		return nil
	}
	return &request
}

func (m *meter) sinceLastBill(tokens transcript.Tokens) transcript.Tokens {
	before := m.billed
	m.billed = tokens
	// Less than before means that the agent has begun to count anew, as Hermes does for another model.
	if tokens.Output < before.Output || tokens.Input < before.Input {
		return tokens
	}
	return transcript.Tokens{
		Input: tokens.Input - before.Input, Output: tokens.Output - before.Output,
		CacheRead:  max(tokens.CacheRead-before.CacheRead, 0),
		CacheWrite: max(tokens.CacheWrite-before.CacheWrite, 0),
	}
}

// tokensOf counts each token once. Agents differ in whether the input includes the cache's tokens and the output
// the reasoning, and only the total tells.
func tokensOf(u sdk.Usage) transcript.Tokens {
	count := func(n *int64) int64 { return max(*cmp.Or(n, new(int64)), 0) }
	t := transcript.Tokens{
		Input: count(&u.InputTokens), Output: count(&u.OutputTokens),
		CacheRead: count(u.CachedReadTokens), CacheWrite: count(u.CachedWriteTokens),
	}
	cached, thought := t.CacheRead+t.CacheWrite, count(u.ThoughtTokens)
	beside := u.TotalTokens - t.Input - t.Output
	if beside != cached && (beside == thought || beside == cached+thought) {
		t.Output, beside = t.Output+thought, beside-thought
	}
	if beside == 0 && t.Input >= cached {
		t.Input -= cached
	}
	return t
}
