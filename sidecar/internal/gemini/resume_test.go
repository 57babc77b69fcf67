package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

const savedID = "12345678-a"

// beginAsGemini061 does what that version does before it loads a conversation.
func beginAsGemini061(t *testing.T, dir, id string) {
	t.Helper()
	minute := time.Now().UTC().Format("2006-01-02T15-04")
	path := filepath.Join(dir, "tmp/p/chats", "session-"+minute+"-"+id[:8]+".jsonl")
	before, _ := os.ReadFile(path)
	must(t, os.WriteFile(path, append(before, strings.ReplaceAll(emptyStart, savedID, id)...), 0o600))
}

func TestAResumeInTheMinuteInWhichAConversationBeganKeepsItsTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		dir := home + "/.gemini"
		save(t, dir+"/tmp/p/chats/session-2000-01-01T00-00-12345678.jsonl", savedTurn, 0)
		request := agent.Request{Environ: launchspec.Environ{"HOME=" + home}}
		request.Conversation = launchspec.Conversation{ID: savedID, Saved: true}
		upkeep, err := beforeACP(request, &launchspec.Launch{})
		must(t, err)
		defer upkeep.Exited()
		beginAsGemini061(t, dir, savedID)
		guardTranscript(savedID, "/", request.Environ)
		if saved := store(dir).find(savedID); saved == nil || len(saved.turns) != 1 {
			t.Errorf("the conversation is %+v", saved)
		}
		if files := configfile.Glob(dir, "tmp/p/chats/*"); len(files) != 1 {
			t.Errorf("a stub is left among %q", files)
		}
	})
}

func TestACopyBeginsWithItsOwnIDAndHasANameThatGeminiDoesNotUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		save(t, dir+"/tmp/p/chats/session-0-12345678.jsonl", savedTurn, 0)
		copied, err := store(dir).find(savedID).rewind(launchspec.Conversation{}, 1)
		must(t, err)
		beginAsGemini061(t, dir, copied.ID)
		content, _ := os.ReadFile(copied.Transcript)
		if !strings.HasPrefix(string(content), `{"sessionId":"`+copied.ID) || store(dir).find(copied.ID) == nil {
			t.Errorf("the copy has:\n%s", content)
		}
	})
}

func TestATranscriptThatIsDeletedWithItsStubIsPutBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const name = "/tmp/p/chats/session-0-12345678.jsonl"
		dir := t.TempDir()
		save(t, dir+name, savedTurn, 0)
		k, err := store(dir).keep(savedID)
		must(t, err)
		defer k.stop()
		k.stopLater()
		must(t, os.Remove(dir+name))
		time.Sleep(cleanupLag / 2)
		synctest.Wait()
		wantFiles(t, dir, map[string]string{name: savedTurn})

		time.Sleep(cleanupLag)
		must(t, os.Remove(dir+name))
		k.stop()
		if agent.IsFile(dir + name) {
			t.Error("a transcript that was deleted long after the resume is back")
		}
	})
}

func TestOnlyAnEmptyDuplicateOfASavedConversationIsRemoved(t *testing.T) {
	dir := t.TempDir()
	const chats = "/tmp/p/chats/session-"
	kept := map[string]string{
		chats + "1-12345678.jsonl": savedTurn,
		chats + "2-12345678.jsonl": savedTurn + emptyStart,
		chats + "3-12345678.jsonl": `{"sessionId":"12345678-b"}` + "\n",
	}
	for name, content := range kept {
		save(t, dir+name, content, 0)
	}
	stub := dir + chats + "4-12345678.jsonl"
	save(t, stub, emptyStart, 0)
	store(dir).removeStubs("12345678-a")
	store(dir).removeStubs("12345678-b")
	wantFiles(t, dir, kept)
	if _, err := os.Stat(stub); !os.IsNotExist(err) {
		t.Errorf("the empty duplicate is still there: %v", err)
	}
}
