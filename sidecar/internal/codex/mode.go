package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// modeInterval is the least time between two reads of the mode while the screen keeps changing.
	modeInterval = 200 * time.Millisecond
	// planTimeout is how long Codex has to enter plan mode.
	planTimeout = 8 * time.Second
)

// threadSettings is what Codex writes to the transcript at each turn, and at each change.
type threadSettings struct {
	Approval json.RawMessage `json:"approval_policy"`
	Reviewer string          `json:"approvals_reviewer"`
	Profile  struct {
		Type       string
		FileSystem struct{ Entries []struct{ Access string } } `json:"file_system"`
	} `json:"permission_profile"`
	Named         struct{ ID string }   `json:"active_permission_profile"`
	Collaboration struct{ Mode string } `json:"collaboration_mode"`
}

// modeIn returns the mode that a line of a transcript sets, if it sets one.
func modeIn(line []byte) (mode launchspec.Mode, found bool) {
	var record struct {
		Type    string
		Payload struct {
			threadSettings
			Applied *threadSettings `json:"thread_settings"`
		}
	}
	if !bytes.Contains(line, []byte(`"approval_policy"`)) || json.Unmarshal(line, &record) != nil {
		return mode, false
	}
	settings := record.Payload.Applied
	if record.Type == "turn_context" {
		settings = &record.Payload.threadSettings
	}
	if settings == nil {
		return mode, false
	}
	mode.PermissionMode, mode.Planning = settings.permissionMode(), settings.Collaboration.Mode == "plan"
	return mode, true
}

// planIn returns the plan that a line of a transcript proposes, or "".
func planIn(line []byte) string {
	if item := recordOf(jsonl.Line{Raw: line}).item(); item.Get("type").Is("Plan") {
		return item.Get("text").Text()
	}
	return ""
}

func (s threadSettings) permissionMode() string {
	asks, byPerson := string(s.Approval) == `"on-request"`, s.Reviewer == "" || s.Reviewer == "user"
	writes := slices.ContainsFunc(s.Profile.FileSystem.Entries, func(e struct{ Access string }) bool {
		return e.Access == "write"
	})
	switch own := s.Named.ID != "" && s.Named.ID[0] != ':'; {
	case own && asks && byPerson:
		return launchspec.CodexProfile + s.Named.ID
	case s.Profile.Type == "disabled" && string(s.Approval) == `"never"`:
		return launchspec.CodexFullAccess
	case own, !asks, s.Profile.Type != "managed", !writes && !byPerson:
		return launchspec.CodexAsGiven
	case !writes:
		return launchspec.CodexReadOnly
	case s.Named.ID == "": // Its network and its folders are as the arguments and the configuration say.
		return launchspec.CodexAsGiven
	case byPerson:
		return launchspec.CodexWorkspace
	default:
		return launchspec.CodexAutoReview
	}
}

// followMode puts a relaunched Codex back in plan mode, and then keeps up with its mode.
func (t *tui) followMode() {
	t.mu.Lock()
	for started := false; !started && t.Life.Err() == nil; {
		started = t.awaitReport(time.Minute, func() bool { return t.state == wire.Idle || t.state == wire.Working })
	}
	planDue := t.planDue
	t.mu.Unlock()
	if planDue && t.Life.Err() == nil {
		if !t.enterPlanMode() && t.Pane.LostMode("Codex did not go back to plan mode") {
			return
		}
		t.mu.Lock()
		t.planDue = false
		if t.state == wire.Idle {
			t.becomeIdle()
		}
		t.mu.Unlock()
	}
	for t.Life.Err() == nil {
		noted := false
		_ = t.Terminal.Await(t.Life, func(*screen.Screen) bool { noted = !noted; return !noted }) // The next change.
		time.Sleep(modeInterval)
		t.noteMode()
		t.noteOffer()
	}
}

func (t *tui) enterPlanMode() bool {
	if agent.Sees(t.Life, t.Terminal, drawLag, showsPlanMode) {
		return true
	}
	if t.awaitBox(t.Life) != nil || t.Terminal.Type(t.Life, draft.Paste("/plan ")) != nil {
		return false
	}
	for deadline := time.Now().Add(planTimeout); time.Now().Before(deadline); {
		if t.enterIfUnsent(t.Life) != nil {
			return false
		}
		entered := func(s *screen.Screen) bool { return showsPlanMode(s) && readBox(s) == draft.Empty }
		if agent.Sees(t.Life, t.Terminal, drawLag, entered) {
			return true
		}
	}
	return false
}

// noteMode reads the mode, and any plan, from the transcript. Before a conversation's first
// prompt there is no transcript, so it reads the screen.
func (t *tui) noteMode() {
	var shown launchspec.Mode
	var readable bool
	t.Terminal.Read(func(s *screen.Screen) {
		shown, readable = readMode(s), readBox(s) != draft.Hidden && t.Life.Err() == nil
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.planDue || t.state == wire.Starting {
		return
	}
	t.Pane.UpdateConversation(func(c *launchspec.Conversation) {
		if c.Transcript == "" && readable {
			c.Planning = shown.Planning
			// After a turn, the model may have written those words.
			if shown.PermissionMode != "" &&
				(t.began.IsZero() || permissiveness(shown.PermissionMode) < permissiveness(c.PermissionMode)) {
				c.PermissionMode = shown.PermissionMode
			}
		}
		if t.settings.Path != c.Transcript {
			t.settings = jsonl.Since(c.Transcript, 0)
		}
		_ = t.settings.Consume(func(line []byte) { // There may be no transcript yet.
			if mode, found := modeIn(line); found {
				c.Mode = mode
			}
			t.plan = cmp.Or(planIn(line), t.plan)
		})
	})
}

func showsPlanMode(s *screen.Screen) bool {
	return strings.Contains(strings.Join(belowBox(s), "\n"), "Plan mode")
}

// readMode reads the last choice that was made with /permissions.
func readMode(s *screen.Screen) launchspec.Mode {
	mode := launchspec.Mode{Planning: showsPlanMode(s)}
	choices := strings.Split(strings.Join(strings.Fields(s.Text(0)), " "), "• Permission selection requested: ")
	if len(choices) == 1 {
		return mode
	}
	mode.PermissionMode = launchspec.CodexReadOnly // A profile of the person's own may allow as little as this.
	for label, name := range map[string]string{
		"Ask for approval": launchspec.CodexWorkspace, "Approve for me": launchspec.CodexAutoReview,
		"Full Access": launchspec.CodexFullAccess,
	} {
		if strings.HasPrefix(choices[len(choices)-1], label) {
			mode.PermissionMode = name
		}
	}
	return mode
}

// permissiveness orders the modes by what they allow. One that is not known may allow nearly anything.
func permissiveness(mode string) int {
	known := []string{
		launchspec.CodexReadOnly, launchspec.CodexWorkspace, launchspec.CodexAutoReview, "",
		launchspec.CodexFullAccess,
	}
	if width := slices.Index(known, mode); width >= 0 {
		return width
	}
	return slices.Index(known, "")
}
