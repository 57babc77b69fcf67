package codex

import (
	"cmp"
	"time"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// The states of Codex's status reports. It says reportIdle at the start, and after a turn that was interrupted.
const (
	reportIdle    = "idle"
	reportWorking = "working"
	reportBlocked = "blocked"
	reportDone    = "done"
	reportError   = "error"
)

// An inference works out the status reports of a Codex that sends none, as those before 0.163.0 do.
//
// A turn begins with the prompt's hook, and ends in the transcript: no hook fires when it fails, and one of the
// person's Stop hooks can make it go on. The screen tells the rest: that Codex has started, that a dialog has opened
// or closed, and that it works on something without a hook or a known transcript.
type inference struct {
	// report is the last one, or "".
	report string
	// ready is set once Codex has opened its conversation. footerSince is for one whose title does not tell that.
	ready       bool
	footerSince time.Time
	// promptDue is set if the command line has a prompt, so that Codex is not about to be idle.
	promptDue bool

	// unread is the rest of the pane's transcript, and task the id of the task that is open in it.
	unread jsonl.Section
	task   string
	// screenOnly is set while Codex works on something whose end only the screen will show.
	screenOnly bool
	// outcome is the report for the end of the last task, and changed when a task last began or ended.
	outcome string
	changed time.Time
}

// follow turns to another transcript, from its present end.
func (i *inference) follow(path string) {
	if path != i.unread.Path {
		i.unread, i.task = jsonl.FromEnd(path), ""
	}
}

// prompted takes a prompt's hook. The transcript is "" for a conversation that is not the pane's.
func (i *inference) prompted(task, transcript string, now time.Time) {
	i.report, i.ready, i.screenOnly, i.changed = reportWorking, true, transcript == "", now
	if transcript != "" {
		i.follow(transcript)
		i.readTranscript(now)
		i.task, i.screenOnly = task, false
	}
	i.outcome = reportDone
}

// update takes what shows now, and what the transcript has gained. It reports whether the report has changed.
func (i *inference) update(v view, now time.Time) bool {
	before := i.report
	i.readTranscript(now)
	if !v.footer {
		i.footerSince = time.Time{}
	} else if i.footerSince.IsZero() {
		i.footerSince = now
	}
	i.ready = i.ready || v.named && !i.promptDue || v.footer && now.Sub(i.footerSince) >= reportLag
	i.report = i.decide(v, now.Sub(i.changed))
	if i.report == reportWorking && i.task == "" && before != reportWorking && before != reportBlocked {
		i.screenOnly, i.outcome = true, reportDone
	} else if i.report != reportWorking && i.report != reportBlocked {
		i.screenOnly = false
	}
	return i.report != before
}

func (i *inference) decide(v view, sinceChange time.Duration) string {
	switch started := i.report != "" && i.report != reportBlocked; {
	case v.asks, v.menu && !i.ready:
		return reportBlocked
	case !i.ready, !v.atRest && !started:
		return i.report // The screen is half drawn, or something covers the dialog.
	case i.task != "", v.statusRow:
		return reportWorking
	case i.report != reportWorking:
	case i.screenOnly && (v.spinner || !v.atRest || sinceChange < drawLag):
		return reportWorking
	case v.spinner && sinceChange < reportLag: // The screen is behind the transcript.
		return reportWorking
	}
	return cmp.Or(i.outcome, reportIdle)
}

// polls reports whether the next report may come without a change of the view.
func (i *inference) polls() bool {
	return i.report == reportWorking || !i.ready && !i.footerSince.IsZero()
}

func (i *inference) readTranscript(now time.Time) {
	err := i.unread.Consume(func(line []byte) {
		if r := recordOf(jsonl.Line{Raw: line}); r.isEvent("task_started") {
			i.task, i.screenOnly = r.task(), false
		} else if r.endsTask() { // A review ends under another id than it began.
			i.task, i.screenOnly, i.outcome, i.changed = "", false, eventOf(line).report(), now
		}
	})
	if err != nil && i.task != "" {
		i.task, i.screenOnly = "", true
	}
}

// report returns what Codex would report for this end of a task.
func (e event) report() string {
	switch {
	case e.Error.Message != "":
		return reportError
	case e.Type == "turn_aborted":
		return reportIdle
	default:
		return reportDone
	}
}
