package gemini

import "testing"

// These lines are what Gemini 0.61 writes as it resumes a conversation.
const (
	savedTurn = `{"sessionId":"12345678-a","projectHash":"p"}
{"id":"1","type":"user","content":[{"text":"one"}]}
{"id":"1a","type":"gemini","content":"ok"}
`
	emptyStart = `{"sessionId":"12345678-a"}
{"$set":{"messages":[{"id":"c","type":"user","content":[{"text":"<session_context>"}]}]}}
`
	loadMark = `{"$set":{"sessionId":"12345678-a"}}` + "\n"
	reloaded = `{"$set":{"messages":[{"id":"1","type":"user","content":"one"},` +
		`{"id":"1a","type":"gemini","content":"ok"}]}}` + "\n"
)

func TestAConversationIsLoadedOnlyOnceItsTurnsAreBack(t *testing.T) {
	path, content := t.TempDir()+"/session.jsonl", savedTurn
	save(t, path, content, 0)
	l := newLoading("12345678-a", path)
	for _, lines := range []string{"", emptyStart, loadMark, reloaded} {
		content += lines
		save(t, path, content, 0)
		if got := l.done(); got != (lines == reloaded) {
			t.Errorf("after %q, done is %v", lines, got)
		}
	}
}
