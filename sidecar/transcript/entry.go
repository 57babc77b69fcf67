// Package transcript is the one form in which berth reads every agent's conversations. A conversation is a stream
// of entries, so that neither a long conversation nor one long turn has to fit into memory.
package transcript

import (
	"iter"
	"time"
)

// Entries is a conversation, in the order in which it happened. An error ends it, and means that nothing more
// can be read. A bad line is no error, but an entry of the kind [Damaged].
type Entries = iter.Seq2[Entry, error]

// A Kind says what an entry is.
type Kind string

// The kinds of entries.
const (
	// Prompt is what the person sent, without what berth or the agent added. Each turn begins with one,
	// and has more if the person wrote again while it ran.
	Prompt Kind = "prompt"
	// Reply is one whole message of the model's, without its reasoning.
	Reply Kind = "reply"
	// Tool is a tool call with its result.
	Tool Kind = "tool"
	// Billed is one request to the model.
	Billed Kind = "billed"
	// Error is what the agent reported when a request failed.
	Error Kind = "error"
	// Interrupted marks where the person stopped the turn.
	Interrupted Kind = "interrupted"
	// Damaged names a file and a line that could not be read, and says why.
	Damaged Kind = "damaged"
)

// An Entry is one thing that happened in a conversation.
type Entry struct {
	Kind Kind `json:"kind"`
	// Turn counts from 1, as "berth history" does. It is 0 for what belongs to no turn that the conversation
	// still has: a damaged line before the first prompt, or a request that was billed for a turn since rewound.
	Turn int       `json:"turn"`
	At   time.Time `json:"time,omitzero"`
	// Text is that of a prompt, a reply, an error or a damage.
	Text string `json:"text,omitempty"`

	// TurnID is set in a turn's first prompt. It is the same in each copy of the turn, and in no other turn.
	TurnID string `json:"turn_id,omitempty"`
	// Dir is the folder in which the agent worked. It is set in a turn's first prompt, and in a billed request.
	Dir string `json:"cwd,omitempty"`
	// Profile is set in the turns that a pane had before a handoff to another profile.
	Profile string `json:"profile,omitempty"`

	Call    *Call    `json:"call,omitempty"`
	Request *Request `json:"request,omitempty"`
}

// IsWhole reports whether an entry that was decoded has what its kind needs.
func (e Entry) IsWhole() bool {
	return (e.Kind != Tool || e.Call != nil) && (e.Kind != Billed || e.Request != nil)
}

// A Call is one use of a tool.
type Call struct {
	// Name is the agent's own name for the tool. Input is as the model wrote it, which is mostly JSON.
	Name   string `json:"name"`
	Input  string `json:"input"`
	Result string `json:"result"`
	Failed bool   `json:"failed,omitempty"`
	// Unanswered is set if the conversation has no result for the call.
	Unanswered bool `json:"unanswered,omitempty"`
}

// A Request is what one request to the model was billed for.
type Request struct {
	// ID is the same in each copy of the conversation, and in no other request.
	ID    string `json:"id"`
	Model string `json:"model"`
	Tokens
	// Window is how many tokens the model's context holds, if the agent says so.
	Window int64 `json:"context_window,omitempty"`
	// Aside is set for a request outside the main loop, such as a subagent's. It says nothing of the context.
	Aside bool `json:"aside,omitempty"`
	// Summed is set if the agent reports only the sum of a turn's requests, so that the size of each is unknown.
	Summed bool `json:"summed,omitempty"`
	// Context is how many tokens the context had after such a turn, and Dollars its cost, if the agent says so.
	Context int64   `json:"context_tokens,omitempty"`
	Dollars float64 `json:"reported_cost,omitempty"`
}

// Tokens counts each token in one field only, whichever way the vendor reports them.
type Tokens struct {
	// Input leaves out what was read from the cache or written to it. Output includes reasoning.
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	// LongCacheWrite is the part of CacheWrite that is kept for an hour, and costs more.
	LongCacheWrite int64 `json:"long_cache_write_tokens,omitempty"`
}

// Plus returns the sum of two counts.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{
		Input: t.Input + other.Input, Output: t.Output + other.Output, CacheRead: t.CacheRead + other.CacheRead,
		CacheWrite: t.CacheWrite + other.CacheWrite, LongCacheWrite: t.LongCacheWrite + other.LongCacheWrite,
	}
}

// A Selection says which entries are wanted, so that a reader need not decode the rest. Damage is always reported.
type Selection struct {
	// Kinds is all kinds if it is empty.
	Kinds []Kind
	// From and To are the first and the last turn. Zero leaves that end open.
	From, To int
}
