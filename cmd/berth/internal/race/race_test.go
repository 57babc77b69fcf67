package race

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

// A story says how a pane is at a time since the race began. A pane's id is the name of its story.
type story func(at time.Duration) api.Pane

var (
	working = api.Pane{State: sidecar.Working}
	done    = api.Pane{State: sidecar.Idle, Outcome: sidecar.Done}
	blocked = api.Pane{State: sidecar.Blocked, Question: "May I?"}
)

func always(pane api.Pane) story { return func(time.Duration) api.Pane { return pane } }

// then changes to next after that many seconds.
func (s story) then(seconds time.Duration, next api.Pane) story {
	return func(at time.Duration) api.Pane {
		if at < seconds*time.Second {
			return s(at)
		}
		return next
	}
}

// A fakeClient tells stories. Its check takes two seconds, and a pane's files count its checks.
type fakeClient struct {
	began   time.Time
	stories map[string]story

	mu      sync.Mutex
	checks  map[string]int
	answers []string
}

func newRace(stories map[string]story, order ...string) (*Race, *fakeClient) {
	client := &fakeClient{began: time.Now(), stories: stories, checks: map[string]int{}}
	plan := api.RacePlan{Name: "r", Check: "make"}
	for _, name := range order {
		plan.Entrants = append(plan.Entrants, api.Pane{Name: name})
	}
	return New(client, plan, api.Run{}), client
}

func (c *fakeClient) Run(ctx context.Context, run api.Run) (api.Launched, error) {
	if c.stories[run.Name] == nil {
		return api.Launched{}, errors.New("no such program")
	}
	pane, err := c.Pane(ctx, run.Name)
	return api.Launched{Pane: pane}, err
}

func (c *fakeClient) Pane(_ context.Context, id string) (api.Pane, error) {
	pane := c.stories[id](time.Since(c.began))
	if pane.State == "" {
		return pane, api.Errorf(api.NotFound, "there is no pane")
	}
	pane.ID, pane.Name = id, id
	return pane, nil
}

func (*fakeClient) AllEvents(context.Context, func(api.Event) error) error { return nil }

func (*fakeClient) Capture(context.Context, string, api.Capture) (api.Captured, error) {
	return api.Captured{Text: "its last words"}, nil
}

func (c *fakeClient) Score(ctx context.Context, id string, score api.Score, output io.Writer) (api.Scored, error) {
	if score.Check == "" {
		return api.Scored{}, nil
	}
	fmt.Fprint(output, "10%\r\x1b[32m100%\x1b[m\r\n")
	select {
	case <-ctx.Done():
		return api.Scored{}, ctx.Err()
	case <-time.After(2 * time.Second):
	}
	if pane, _ := c.Pane(ctx, id); pane.Unreachable {
		return api.Scored{}, errors.New("the link dropped")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checks[id]++
	return api.Scored{Score: sidecar.Score{Files: c.checks[id], CheckExitCode: new(0)}}, nil
}

func (c *fakeClient) Question(context.Context, string) (api.Asked, error) { return api.Asked{}, nil }

func (c *fakeClient) Answer(_ context.Context, pane string, answer api.Answer) (api.Pane, error) {
	c.answers = append(c.answers, fmt.Sprint(pane, " ", answer.ID, " ", answer.Picks))
	return api.Pane{}, nil
}

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %q, want %q", what, got, want)
	}
}

func TestARaceWithoutATerminalEndsWhateverAnAgentDoes(t *testing.T) {
	var (
		limit      = &sidecar.Failure{Kind: "limit", Resets: time.Now().AddDate(1, 0, 0)}
		settingUp  = api.Pane{State: sidecar.Starting, SettingUp: true}
		starting   = api.Pane{State: sidecar.Starting, TaskPending: true}
		pending    = api.Pane{State: sidecar.Idle, TaskPending: true}
		refused    = api.Pane{State: sidecar.Idle, TaskRefused: true}
		turnFailed = api.Pane{State: sidecar.Idle, Outcome: sidecar.Failed}
		limited    = api.Pane{State: sidecar.Working, Retrying: limit}
		exited     = api.Pane{State: sidecar.Exited, Outcome: sidecar.Done}
		hosted     = api.Pane{State: sidecar.Idle, Outcome: sidecar.Done, Host: "box"}
		away       = api.Pane{State: sidecar.Idle, Outcome: sidecar.Done, Host: "box", Unreachable: true}
	)
	for name, c := range map[string]struct {
		story story
		// want has the start of its result, its check, its number of checks, and when the race has ended.
		result, want string
	}{
		"no launch":              {nil, "launch failed", "failed 0 22s"},
		"a slow set-up":          {always(settingUp).then(900, done), "done", "passed 1 15m2s"},
		"no start":               {always(starting), "starting", "failed 0 1m0s"},
		"idle before its task":   {always(pending).then(30, done), "done", "passed 1 32s"},
		"a refused task":         {always(refused), "task refused", "failed 0 22s"},
		"a failed turn":          {always(turnFailed), "turn failed", "failed 0 22s"},
		"a long limit":           {always(limited), "limit until", "failed 0 1m0s"},
		"a question":             {always(working).then(30, blocked), "asks", "failed 0 40s"},
		"a quick answer":         {always(working).then(30, blocked).then(39, done), "done", "passed 1 41s"},
		"a second prompt":        {always(done).then(5, working).then(30, done), "done", "passed 2 32s"},
		"a prompt in the check":  {always(done).then(1, working).then(30, done), "done", "passed 1 32s"},
		"a stop after its turn":  {always(done).then(5, exited), "done", "passed 1 22s"},
		"a removed pane":         {always(working).then(5, api.Pane{}), "removed", "failed 0 22s"},
		"a link that comes back": {always(hosted).then(1, away).then(30, hosted), "done", "passed 1 32s"},
		"a link that stays down": {always(working).then(1, away), "unreachable", "failed 0 1m1s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				stories := map[string]story{"odd": c.story, "good": always(working).then(20, done)}
				r, client := newRace(stories, "odd", "good")
				r.Print(t.Context(), func(string) {})
				entries := r.Result(t.Context()).Entries()
				odd, good := entries[0], entries[1]
				equal(t, "the result", odd.Result[:min(len(odd.Result), len(c.result))], c.result)
				end := fmt.Sprint(odd.Check, " ", client.checks["odd"], " ", time.Since(client.began))
				equal(t, "the end", end, c.want)
				equal(t, "the other agent", good.Check+" "+good.Output, "passed 100%")
			})
		})
	}
}

func TestTheNextCommandsNameTheQuickestAgentThatPassedWithAChange(t *testing.T) {
	scored := func(name string, code, files int, seconds float64) *entrant {
		e := &entrant{Pane: done, score: &api.Scored{Seconds: seconds}}
		e.ID, e.Name, e.score.Files, e.score.CheckExitCode = "p", name, files, &code
		return e
	}
	result := Result{entrants: []*entrant{
		scored("wrong", 1, 1, 1), scored("lazy", 0, 0, 2), scored("slow", 0, 1, 9), scored("it's", 0, 1, 3),
	}}
	equal(t, "the command", result.Next()[1][0], `berth merge 'it'\''s'`)
	equal(t, "the second reason", result.Reasons()[1],
		"lazy: it changed nothing; for its answer, run: berth capture lazy")
	result.entrants = result.entrants[:2]
	equal(t, "the commands without a candidate", fmt.Sprint(result.Next()),
		"[[berth review wrong read its changes, and send it comments]]")
}

func TestAKeyAnswersOnlyTheQuestionThatThePersonHasRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, client := newRace(nil, "a", "b")
		view := &live{race: r, ctx: t.Context(), width: 80, height: 24}
		ask := func(i int, id, text string) {
			e := r.entrants[i]
			e.ID, e.State = e.Name, sidecar.Blocked
			e.asked = question.Question{ID: id, Text: text, Options: []question.Option{{Kind: question.Once}, {}}}
			view.Update(refresh{})
		}
		press := func(key rune) {
			if _, command := view.Update(tea.KeyPressMsg{Code: key}); command != nil {
				command()
			}
		}
		ask(1, "q1", "second \x1b[2J")
		press('y')
		time.Sleep(readingTime)
		ask(0, "q2", "first")
		if screen := view.View().Content; strings.Contains(screen, "\x1b[2J") || !strings.Contains(screen, "b asks") {
			t.Errorf("the screen is %q", screen)
		}
		press('y')
		press('y')
		ask(1, "q3", strings.Repeat("a long command\n", 30))
		time.Sleep(readingTime)
		press('y')
		press('1')
		if screen := ansi.Strip(view.View().Content); strings.Count(screen, "\n") >= 24 {
			t.Errorf("the screen overflows:\n%s", screen)
		}
		press(tea.KeyTab)
		time.Sleep(readingTime)
		press('n')
		ask(0, "q4", "first")
		time.Sleep(readingTime)
		press('2')
		equal(t, "the answers", strings.Join(client.answers, ", "), "b q1 [allow], a q2 [deny], a q4 [2.]")
	})
}
