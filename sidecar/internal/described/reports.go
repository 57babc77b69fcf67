package described

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// A reportDriver follows an agent that has no hooks, by its status reports or else by its screen.
type reportDriver struct {
	agent.Controls
	description *launchspec.Description
	run         agent.TerminalLaunch
	rules       *screenRules
	follower    *reporting.Follower

	// mu keeps the reports of the two sources in order, and guards reports.
	mu sync.Mutex
	// reports is set once the agent has sent one. From then on the screen's rules do not count.
	reports bool
}

// driveReports is [agent.Agent.Terminal] for an agent whose state does not come from hooks.
func driveReports(d *launchspec.Description, run agent.TerminalLaunch) *agent.Driver {
	r := &reportDriver{description: d, run: run, rules: newScreenRules(d)}
	options := reporting.Options{SubmitKey: d.Input.Submit, SubmitPause: keyPause, MayType: r.mayType}
	if r.rules.emptyBox.given() {
		box := newInputBox(d, r.rules)
		options.BoxIsEmpty = func(s *screen.Screen) bool { return box.state(s) == draft.Empty }
	}
	keys := strings.Fields(cmp.Or(strings.TrimSpace(d.Input.Interrupt), "Escape"))
	options.InterruptKey = keys[0]
	run.Pane = reportedPane{run.Pane, r}
	r.follower = reporting.New(run, options)

	driver := r.follower.Driver()
	r.Controls, driver.Controls, driver.StatusReport = driver.Controls, r, nil
	if d.State.Has(launchspec.FromReports) {
		driver.StatusReport = r.takeReport
	}
	if d.State.Has(launchspec.FromScreen) {
		go r.watch(agent.Look(run.Terminal, func(s *screen.Screen) string { return s.Text(0) }))
	}
	return driver
}

// A reportedPane adds what the description knows to what the follower tells the pane.
type reportedPane struct {
	agent.Pane
	driver *reportDriver
}

func (p reportedPane) SetState(state wire.State) {
	if r := p.driver; state == wire.Idle {
		// Prepare has found the conversation, or the agent would have exited by now.
		p.HistoryLoaded()
		if (store{r.description, r.run.Launch.Env}).has(r.run.Conversation.ID) {
			p.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = true })
		}
	}
	p.Pane.SetState(state)
}

func (p reportedPane) Block(blocked agent.Blocked) {
	// A report may come before its dialog is drawn, so this cannot go by the screen.
	blocked.Choice = blocked.Choice && len(p.driver.rules.dialogs) == 0
	p.Pane.Block(blocked)
}

func (r *reportDriver) takeReport(payload string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if report, ok := reporting.Parse(payload); ok {
		r.reports = true
		r.follower.ReportLate(report)
	}
}

// A sight is what the rules find on one screen.
type sight struct {
	state  wire.State
	dialog shownDialog
}

// watch reports each state that the screen shows. It ignores the text that the previous launch has left there.
func (r *reportDriver) watch(left string) {
	life, terminal := r.run.Life, r.run.Terminal
	var now sight
	changes := func(s *screen.Screen) bool {
		before := now
		now = sight{r.rules.state(s), r.rules.dialog(s)}
		return now != before
	}
	if terminal.Await(life, func(s *screen.Screen) bool { return s.Text(0) != left }) != nil {
		return
	}
	// A frame that is half drawn may look like anything. Work counts at once, since it may be short.
	lags := map[wire.State]time.Duration{wire.Idle: frameLag, wire.Blocked: frameLag, "": idleLag}
	for inTurn := false; life.Err() == nil && terminal.Await(life, changes) == nil; {
		for lags[now.state] > 0 && life.Err() == nil {
			if !agent.Sees(life, terminal, lags[now.state], changes) {
				break
			}
		}
		inTurn = now.state == wire.Working || inTurn && now.state != wire.Idle
		r.reportSight(now, inTurn)
	}
}

// reportSight never takes a screen that no rule knows for idle. A turn goes on, and outside one, prompts wait.
func (r *reportDriver) reportSight(now sight, inTurn bool) {
	report := agent.Report{State: reporting.Clear}
	switch {
	case now.state == wire.Idle:
		report.State = reporting.Idle
	case now.state == wire.Blocked:
		report = agent.Report{State: reporting.Blocked, Message: summary(now.dialog.question())}
	case inTurn:
		report.State = reporting.Working
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.reports {
		r.follower.ReportLate(report)
	}
}

// mayType refuses a prompt at a screen that is known to hide the input box.
func (r *reportDriver) mayType() error {
	if agent.Look(r.run.Terminal, r.rules.box) == draft.Hidden {
		return typist.ErrNoBox
	}
	return nil
}

// PreparePrompt implements [agent.Controls].
func (r *reportDriver) PreparePrompt(text string) (agent.Prompt, error) {
	prompt, err := preparePrompt(r.description.Input, text)
	if err == nil {
		_, err = r.Controls.PreparePrompt(prompt.Text)
	}
	return prompt, err
}

// Question implements [agent.Controls].
func (r *reportDriver) Question() question.Question {
	reported, asked := r.Controls.Question(), dialogs{r.rules, r.run.Terminal}.Question()
	if !asked.Answerable() {
		reported.Unanswerable = len(r.rules.dialogs) == 0 // Otherwise the dialog may have yet to be drawn.
		return reported
	}
	asked.Text = cmp.Or(asked.Text, reported.Text)
	return asked
}

// Answer implements [agent.Controls].
func (r *reportDriver) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	shown := dialogs{r.rules, r.run.Terminal}
	now := shown.Question()
	if !r.Question().Same(asked) {
		return question.ErrChanged
	}
	return shown.Answer(ctx, now, reply)
}

// Interrupt implements [agent.Controls]. The follower presses the first key.
func (r *reportDriver) Interrupt(ctx context.Context) error {
	if err := r.Controls.Interrupt(ctx); err != nil {
		return err
	}
	_, rest, _ := strings.Cut(strings.TrimSpace(r.description.Input.Interrupt), " ")
	isIdle := func(s *screen.Screen) bool { return r.rules.state(s) == wire.Idle }
	if rest == "" || agent.Sees(ctx, r.run.Terminal, keyPause, isIdle) {
		return nil
	}
	return press(ctx, r.run.Terminal, rest)
}
