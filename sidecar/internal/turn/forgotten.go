package turn

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/quote"
)

// notesBytes is what fits into a hook's output. The prompts get what the other notes leave of that, and at least
// forgottenBytes, which fit beside the longest brief.
const notesBytes, forgottenBytes = 9600, 1600

// Forgotten is the hook that keeps the prompts which an agent has dropped from its conversation at a usage
// limit. Whichever agent goes on would otherwise not know what to go on with.
type Forgotten struct {
	// Dir is the pane's folder, in which the prompts last from one launch to the next.
	Dir string

	mu      sync.Mutex
	latest  string
	prompts []string
}

const forgottenFile, forgottenVersion = "forgotten.json", 1

type storedPrompts struct {
	Version int      `json:"version"`
	Prompts []string `json:"prompts"`
}

// Load takes the prompts that were kept in a pane's folder.
func (f *Forgotten) Load(dir string) {
	var stored storedPrompts
	content, _ := os.ReadFile(filepath.Join(dir, forgottenFile)) // Most panes have none.
	f.mu.Lock()
	defer f.mu.Unlock()
	if json.Unmarshal(content, &stored) == nil && stored.Version == forgottenVersion {
		f.prompts = stored.Prompts
	}
}

// Save makes the present prompts those of the pane. If that fails, they still last for this launch.
func (f *Forgotten) Save() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.save()
}

func (f *Forgotten) save() {
	path := filepath.Join(f.Dir, forgottenFile)
	if len(f.prompts) == 0 {
		_ = os.Remove(path)
		return
	}
	content, _ := json.Marshal(storedPrompts{forgottenVersion, f.prompts}) // It is plain data.
	_ = home.WriteFile(path, append(content, '\n'), launchspec.FileMode)
}

// Observe keeps a prompt from when it is dropped until a later one has been answered.
func (f *Forgotten) Observe(event Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch event := event.(type) {
	case Admitted:
		f.latest = strings.TrimSpace(event.Prompt)
	case Dropped:
		if f.latest != "" && f.latest != wire.GoOnPrompt {
			f.prompts, f.latest = append(f.prompts, f.latest), ""
			f.save()
		}
	case Answered, Left:
		if event == (Answered{}) && strings.HasPrefix(f.latest, "/") { // A command takes no notes to the model.
			return
		}
		f.prompts = nil
		f.save()
	}
}

// Notes returns what the model is to be told of those prompts, beside so many bytes of other notes.
func (f *Forgotten) Notes(beside int) []string {
	const gap = "\n[The middle is left out. Ask the user for it.]\n"
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.prompts) == 0 {
		return nil
	}
	text := quote.Text(strings.Join(f.prompts, "\n\n"), "\n\t")
	text = quote.Shorten(text, max(notesBytes-beside, forgottenBytes), gap)
	return []string{"A usage limit ended the turn of this earlier prompt of the user's, so it is unfinished:\n" + text}
}
