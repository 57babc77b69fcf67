package claude

// Claude before 2.1.295 sends no status reports, so berth infers them. Hooks tell that a turn begins, how it ends and
// what a dialog asks. None tells of Esc, of a dialog that closes, or that a turn goes on after its Stop hook. Nor does
// the screen: with a draft in the box, it is the same during a reply as after one. Claude's activity tells those.

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// inferInterval is how often the activity is read.
	inferInterval = 50 * time.Millisecond
	// firstReportLag is how long after its input box shows a Claude may take to send its first report.
	firstReportLag = 500 * time.Millisecond
	// followTimeout is how long the input box may show before berth says that it cannot tell the state.
	followTimeout = 15 * time.Second
)

// An ending is what the hooks have told of the end of the present turn.
type ending struct {
	// state is that of the report for it: "done", "error", or "" while no hook has told.
	state, message string
	// due is set while a prompt is being worked on, and lastHook is when that last fired a hook.
	due      bool
	lastHook time.Time
}

// after returns the ending once that hook has fired.
func (e ending) after(event hooks.Event, now time.Time) ending {
	switch {
	case event.Subagent != "":
		return e
	case event.Name == "UserPromptSubmit", event.Name == "PreToolUse":
		return ending{due: true, lastHook: now}
	case event.Name == "StopFailure":
		return ending{state: "error", message: event.Answer}
	case event.Name == "Stop", event.Name == "SessionStart" && event.Source == "compact" && !e.due:
		return ending{state: "done"}
	default:
		return e
	}
}

// signs has all that a report is inferred from.
type signs struct {
	activity activity
	ending   ending
	// box is set if the screen shows the input box, and asking is the report for a dialog in its place.
	box    bool
	asking agent.Report
	// lastKey is when a key last went to Claude.
	lastKey, now time.Time
}

// report returns the report that Claude would have sent. It has no state while the signs are unclear.
func (s signs) report() agent.Report {
	// The hook of a failed turn may come after its end. Esc fires none, but is a key.
	lag := hookTimeout
	if s.lastKey.After(s.ending.lastHook) {
		lag = silenceAfterAnswer
	}
	switch {
	case !s.activity.known():
		return agent.Report{}
	case s.activity.Status == "busy":
		return agent.Report{State: "working"}
	case s.activity.Status == "waiting" && s.box: // The dialog is yet to be drawn, or has just closed.
		return agent.Report{}
	case s.activity.Status == "waiting":
		return s.asking
	case s.ending.state != "":
		return agent.Report{State: s.ending.state, Message: s.ending.message}
	case s.ending.due && s.now.Sub(time.UnixMilli(s.activity.Changed)) < lag:
		return agent.Report{}
	default:
		return agent.Report{State: "idle"}
	}
}

// inferReports stands in for Claude's reports until ctx ends, which it does at the first real one.
// If it cannot, it tells the pane why. hooksOff names what has turned the hooks off, if anything has.
func (t *tui) inferReports(ctx context.Context, file activityFile, hooksOff string) {
	// The box of an earlier launch may still show, so the time counts again whenever none does.
	boxSince := time.Now()
	var taken activity
	var named dialog
	for wait.Sleep(ctx, inferInterval) == nil {
		event, _ := t.lastHook()
		s := signs{activity: file.read(event.Conversation), lastKey: t.terminal.LastKey(), now: time.Now()}
		if s.activity == taken && taken.Status != "waiting" && taken.known() {
			continue
		}
		var d dialog
		t.terminal.Read(func(shown *screen.Screen) {
			_, s.box = readBoxOpenedBy(shown, pointer, plainPointer, shellPointer)
			d = readDialog(shown)
		})
		var heading string
		s.asking, heading = t.inferQuestion(s.activity.WaitingFor, d)
		// Hooks end the call of a dialog that has been answered a moment before the activity changes.
		started := taken.known()
		if heading != "" {
			named = d
		} else if started && s.activity == taken && (len(d.rows) == 0 || slices.Equal(d.text, named.text)) {
			continue
		}
		if !s.box && s.activity.Status != "waiting" {
			boxSince = s.now
		}
		switch shownFor := s.now.Sub(boxSince); {
		case started, s.activity.known() && shownFor > firstReportLag:
			if t.takeInferred(ctx, s, heading, s.activity != taken) {
				taken = s.activity
			}
		case shownFor > followTimeout:
			t.pane.CannotFollow(whyUnfollowed(hooksOff, t.firing()))
		}
	}
}

// takeInferred passes the report for those signs on, and returns whether there is one.
func (t *tui) takeInferred(ctx context.Context, s signs, heading string, changed bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.ending = t.ending
	report := s.report()
	if report.State == "" || ctx.Err() != nil {
		return false
	}
	if changed {
		t.reports++ // It is another dialog, even if it has the same report.
	}
	if changed || report != t.report || heading != t.heading {
		t.endStart()
		t.heading = heading
		t.takeReport(report)
	}
	return true
}

func whyUnfollowed(hooksOff string, hooksFire bool) string {
	cause := "runs none of berth's hooks"
	if hooksFire {
		cause = "keeps no file in its folder sessions that berth understands"
	} else if hooksOff != "" {
		cause = "has its hooks turned off by " + hooksOff
	}
	return "berth cannot tell this Claude's state: it sends no status reports, and " + cause +
		`; attach to use it, or run "claude update"`
}
