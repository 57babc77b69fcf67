package deep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
)

var errTimeUp = errors.New("the time is up")

// A scenario is one run on a stage.
type scenario struct {
	*stage
	guard guard
	// homeWritten is when the throw-away home last changed before the first launch.
	homeWritten time.Time
	// pane has the conversation, or is "" if there is none. history has the prompts that it must remember.
	pane    string
	history []string
	// shown is the pane whose screen explains a failure.
	shown string
	// undone is the turn that the undo of files has taken out of the conversation. If it has not, undoErr says why.
	undone  string
	undoErr error
}

// A step tries one feature, and returns the evidence that it works.
type step struct {
	feature sidecar.Feature
	try     func(*scenario, context.Context) (evidence string, _ error)
	// essential is set if no later step can do without it.
	essential bool
}

// An untried is the failure of something that a step needs before it can try its own feature.
type untried struct{ error }

// A declined is a failure that only shows that the agent lacks a feature, and has left the conversation as it was.
type declined struct{ error }

func (e untried) Unwrap() error  { return e.error }
func (e declined) Unwrap() error { return e.error }

// play runs the steps, until they or the context end.
func play(ctx context.Context, st *stage, o orders, show func(Progress)) {
	report := o.Report
	s := &scenario{stage: st}
	s.guard = guard{
		rules: rulesFor(st.kind), root: st.root, program: o.Installation.Argv[0], given: st.environ,
		isolated: report.Isolated,
	}
	limit := func() (context.Context, context.CancelFunc) {
		return context.WithTimeoutCause(ctx, o.StepTimeout, fmt.Errorf("%w after %v", errTimeUp, o.StepTimeout))
	}
	limited, cancel := limit()
	if output, err := s.run(limited, s.launcher, "--version"); err == nil {
		report.Version = sidecar.VersionIn(string(output))
	}
	cancel()
	report.InTestedRange = report.Version != "" && report.TestedVersions.Compare(report.Version) == 0

	declared, obstacle := sidecar.Known(st.kind).Features, ""
	for _, step := range steps() {
		if ctx.Err() != nil {
			return
		}
		if obstacle != "" {
			report.Results = append(report.Results, Result{Feature: step.feature, Verdict: NotTried, Detail: obstacle})
			continue
		}
		show(Progress{report, step.feature})
		limited, cancel := limit()
		evidence, err := step.try(s, limited)
		cancel()
		result := judge(step.feature, declared[step.feature], evidence, err)
		if refused, found := errors.AsType[refusal](err); found {
			report.Refused, obstacle = refused.Error(), "the check was stopped"
			result.Detail = obstacle
		} else if err != nil && step.essential {
			obstacle = fmt.Sprintf("it needs %s", step.feature)
		}
		if result.Verdict == Fails || result.Verdict == NotTried && report.Refused == "" {
			result.Screen = s.screen(ctx)
		}
		if _, harmless := errors.AsType[declined](err); err != nil && (!harmless || result.Verdict != NotOffered) {
			s.stopPanes(ctx)
		}
		report.Results = append(report.Results, result)
	}
	if ctx.Err() == nil {
		show(Progress{Report: report})
	}
}

// judge gives the verdict on a step. Every feature is tried, whatever berth declares, so that a wrong
// declaration shows.
func judge(feature sidecar.Feature, declared sidecar.Support, evidence string, err error) Result {
	if err == nil {
		return Result{Feature: feature, Verdict: Works, Detail: evidence}
	}
	result := Result{Feature: feature, Verdict: Fails, Detail: strings.ReplaceAll(err.Error(), "\n", ": ")}
	_, isRefusal := errors.AsType[refusal](err)
	_, isUntried := errors.AsType[untried](err)
	_, isDeclined := errors.AsType[declined](err)
	switch {
	case isRefusal || isUntried:
		result.Verdict = NotTried
	case declared == sidecar.Unsupported, declared == sidecar.IfOffered && isDeclined && !errors.Is(err, errTimeUp):
		result.Verdict = NotOffered
	}
	return result
}

// converse takes a turn in the conversation. After a failure, it first starts a new one.
func (s *scenario) converse(ctx context.Context, t turn) error {
	if err := s.needConversation(ctx); err != nil {
		return err
	}
	_, _, err := s.take(ctx, s.pane, t)
	s.history = append(s.history, t.prompt)
	return err
}

// needConversation makes sure that there is a pane with at least one finished turn.
func (s *scenario) needConversation(ctx context.Context) error {
	if s.pane != "" {
		return nil
	}
	pane, err := s.start(ctx, "run", profile)
	if err == nil {
		s.pane = pane.ID
		err = s.converse(ctx, turn{prompt: "Begin again."})
	}
	if err != nil {
		return untried{fmt.Errorf("a new conversation did not start: %w", err)}
	}
	return nil
}

// remembers prompts a pane, and checks that the model gets the conversation's turns and none of the others.
func (s *scenario) remembers(ctx context.Context, pane, prompt string, others ...string) error {
	request, _, err := s.take(ctx, pane, turn{prompt: prompt})
	if err != nil {
		return err
	}
	rest := request.Prompts
	for _, earlier := range s.history {
		i := slices.IndexFunc(rest, func(text string) bool { return strings.Contains(text, earlier) })
		if i < 0 {
			return fmt.Errorf("the model did not get the earlier prompt %q", earlier)
		}
		rest = rest[i+1:]
	}
	for _, other := range others {
		if slices.ContainsFunc(request.Prompts, func(text string) bool { return strings.Contains(text, other) }) {
			return fmt.Errorf("the model got the prompt %q, which is no part of this conversation", other)
		}
	}
	return nil
}
