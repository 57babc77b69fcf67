package gemini

import (
	"slices"
	"testing"

	"github.com/berth/berth/launchspec"
)

// A turn with a tool, one that Esc rewound, one whose call was denied, a line cut short.
const sample = `{"sessionId":"12345678-a","projectHash":"p"}
{"id":"c","type":"user","content":[{"text":"<session_context>"}]}
{"id":"1","type":"user","content":[{"text":"one"},{"text":"attached"}]}
{"id":"1a","type":"gemini","content":""}
{"id":"1a","type":"gemini","content":"","toolCalls":[{"args":{"file_path":"a.txt"}}]}
{"id":"1b","type":"user","content":[{"functionResponse":{"id":"x"}}]}
{"id":"1c","type":"gemini","content":"done"}
{"id":"2","type":"user","content":[{"text":"two"}]}
{"$rewindTo":"2"}
{"id":"3","type":"user","content":[{"text":"three"}]}
{"id":"3a","type":"gemini","content":"","toolCalls":[{"args":{"file_path":"/b.txt"}}]}
{"$patch":{"removeIds":["3a"]}}
{"id":"4","type":"us`

func TestATranscriptIsReadAndCut(t *testing.T) {
	dir := t.TempDir()
	save(t, dir+"/tmp/p/"+rootFile, "/work", 0)
	save(t, dir+"/tmp/p/chats/session-0-12345678.jsonl", sample, 0)
	read := func(c launchspec.Conversation, want ...string) *transcript {
		t.Helper()
		found, err := Agent{}.Read(c)
		must(t, err)
		var prompts []string
		for _, turn := range found.Turns() {
			prompts = append(prompts, turn.IDs[0]+" "+turn.Prompt)
		}
		if !slices.Equal(prompts, want) {
			t.Fatalf("the turns are %q, want %q", prompts, want)
		}
		return found.(*transcript)
	}
	whole := read(launchspec.Conversation{ID: "12345678-a", ConfigDir: dir, Saved: true}, "1 one", "3 three")
	if named, _ := whole.Named(); !slices.Equal(named, []string{"/work/a.txt"}) || !whole.Turns()[1].Void {
		t.Errorf("it names %q, and has the turns %+v", named, whole.Turns())
	}
	for keep := range 3 {
		cut, err := whole.Cut(keep)
		must(t, err)
		if read(cut, []string{"1 one", "3 three"}[:keep]...); cut.Saved != (keep > 0) {
			t.Errorf("a cut of %d turns is %+v", keep, cut)
		}
		Agent{}.Discard(cut)
	}
	if left := matching(dir, "tmp/p/chats/*"); len(left) != 1 {
		t.Errorf("the files left are %q", left)
	}
	wantFiles(t, dir, map[string]string{"tmp/p/chats/session-0-12345678.jsonl": sample})
}
