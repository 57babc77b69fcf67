// Package race gives one task to several agents, follows them, and compares what they have made.
package race

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

// Without a terminal, a race waits this long for an agent that cannot go on by itself.
const (
	// answerTimeout lets a script answer a question.
	answerTimeout = 10 * time.Second
	// stallTimeout is for an agent that has not started, or whose host is away.
	stallTimeout = time.Minute
)

// A phase says what the race is to do about an entrant.
type phase int

const (
	busy     phase = iota // It works, or something works for it. The race waits.
	asking                // It needs an answer.
	stalled               // It may or may not go on.
	finished              // Its turn is done.
	failed                // It has ended without that.
)

// An entrant is one agent of a race.
type entrant struct {
	// Pane has no id until it is launched.
	api.Pane
	// lost says why it has no pane, or why its work could not be scored.
	lost *trouble
	// warnings and withheld are those of its launch.
	warnings, withheld []string
	// asked is its question. It has no id until that has been read.
	asked question.Question
	// moved is when its status last changed.
	moved time.Time

	// score is for the state that began at scoredFor. stopScoring is set while that is being worked out.
	score       *api.Scored
	scoredFor   time.Time
	stopScoring context.CancelFunc
	// soFar measures work that has no score. Only a [Result] has it.
	soFar *api.Scored
	// output is the end of what its check has printed, or else the last screen of a pane that has failed.
	output *tail
}

// A trouble is a few words for the table, and the reason in full.
type trouble struct{ status, reason string }

// standing returns the entrant's phase, and the words for it.
func (e *entrant) standing() (phase, string) {
	switch {
	case e.lost != nil:
		return failed, e.lost.status
	case e.ID == "":
		return busy, "launching"
	case e.Unreachable:
		return stalled, "unreachable"
	case e.SetUpFailed && !e.Stopped:
		return failed, "set-up failed"
	case e.SettingUp:
		return busy, "setting up"
	case e.TaskRefused:
		return failed, "task refused"
	case e.Outcome == sidecar.Done && e.State != sidecar.Starting && !e.TaskPending:
		return finished, "done"
	case e.State == sidecar.Exited:
		return failed, e.Standing()
	case e.Suspended:
		return stalled, "suspended"
	case e.State == sidecar.Blocked:
		return asking, "asks"
	case e.Retrying != nil && time.Until(e.Retrying.Resets) > stallTimeout:
		return stalled, e.Trouble()
	case e.State == sidecar.Working:
		return busy, e.Standing()
	case e.State == sidecar.Starting, e.TaskPending:
		return stalled, "starting"
	case e.Limit.Step == api.LimitWaiting:
		return stalled, e.Trouble()
	case e.Limit.Step != "":
		return busy, "limit"
	case e.Outcome == sidecar.Interrupted:
		return failed, "interrupted"
	case e.Outcome != "":
		return failed, "turn failed"
	default:
		return stalled, "idle"
	}
}

func (e *entrant) phase() phase {
	phase, _ := e.standing()
	return phase
}

func (e *entrant) status() string {
	phase, status := e.standing()
	if phase == finished && e.score == nil {
		return "checking"
	}
	return status
}

// holdsUp reports whether the race is to wait for the entrant. attended says that a person is there to help it.
func (e *entrant) holdsUp(now time.Time, attended bool) bool {
	switch e.phase() {
	case asking:
		return attended || now.Sub(e.moved) < answerTimeout
	case stalled:
		return attended || now.Sub(e.moved) < stallTimeout
	case finished:
		return e.score == nil
	case failed:
		return false
	default:
		return true
	}
}

// checked reports whether a check has run on its finished work.
func (e *entrant) checked() bool {
	return e.phase() == finished && e.score != nil && e.score.CheckExitCode != nil
}

// succeeded reports whether it has finished its turn, and passed the check if there is one.
func (e *entrant) succeeded() bool {
	return e.phase() == finished && e.score != nil && (!e.checked() || *e.score.CheckExitCode == 0)
}

// command returns a command of berth's on its pane.
func (e *entrant) command(verb string, more ...string) string {
	return launchspec.ShellJoin(append([]string{"berth", verb, cmp.Or(e.Name, e.ID)}, more...))
}

// reason says why the entrant has not succeeded, and what to do about it. It is empty while it is busy.
func (e *entrant) reason() string {
	switch phase := e.phase(); {
	case e.lost != nil:
		return e.lost.reason
	case phase == busy, e.succeeded(), phase == finished && e.score == nil:
		return ""
	case phase == finished:
		return fmt.Sprintf("its check exited with %d", *e.score.CheckExitCode)
	case e.Unreachable:
		return fmt.Sprintf("the link to its host %s is down", e.Host)
	case phase == asking && e.Choice:
		return fmt.Sprintf("it asks %q; to answer, run: %s", e.Question, e.command("attach"))
	case phase == asking:
		return fmt.Sprintf("it asks %q; to answer, run: %s (or deny)", e.Question, e.command("answer", "allow"))
	case e.TaskRefused:
		return e.Warning
	case e.SetUpFailed:
		retry := []string{"TASK", "-d", "--profile", e.Profile}
		if e.Host != "" {
			retry = append(retry, "--host", e.Host, "--cwd", e.Dir)
		}
		return "its set-up did not succeed; to try again, run: " + e.command("new", retry...)
	case e.Failure != nil:
		return "its turn failed: " + cmp.Or(strings.TrimSpace(e.Failure.Message), e.Trouble())
	case e.State == sidecar.Exited:
		return "it ended before its turn was done"
	default:
		return "its turn is not done; to see why, run: " + e.command("attach")
	}
}
