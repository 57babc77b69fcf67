package agents

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// This file is the least that a new agent needs. docs/internals/agents.md tells the reader to start from it.
// The toy prompts with "> ", reports its state with OSC 7501, and saves no conversations.

func toyAgent() *agent.Agent {
	return &agent.Agent{
		Kind: toyKind{},
		Prepare: func(request agent.Request) (agent.Prepared, error) {
			return agent.Prepared{Plan: request.Plan}, nil
		},
		Terminal: driveToy,
	}
}

type toyKind struct{}

func (toyKind) Name() string  { return "toy" }
func (toyKind) IsAgent() bool { return true }

func (toyKind) Traits() launchspec.Traits {
	return launchspec.Traits{
		Command: "toy", Lanes: []launchspec.Lane{launchspec.LaneTerminal}, Markers: []string{"INSIDE_TOY"},
	}
}

func (toyKind) ParseArgs(args []string) launchspec.Invocation {
	return launchspec.Invocation{HasOptions: len(args) > 0, OneShot: slices.Contains(args, "--version")}
}

func (toyKind) Needs(launchspec.Environ) []string      { return []string{"TOY_API_KEY"} }
func (toyKind) Spec(p launchspec.Plan) launchspec.Spec { return toySpec(p) }

type toySpec launchspec.Plan

func (toySpec) Kind() launchspec.Kind   { return toyKind{} }
func (s toySpec) Plan() launchspec.Plan { return launchspec.Plan(s) }

func (s toySpec) Render(rt launchspec.Runtime) launchspec.Launch {
	argv := append([]string{s.Command}, s.AllArgs()...)
	return launchspec.Launch{Argv: argv, Dir: s.Dir, Scrubbed: launchspec.Environment(s, rt), RelaunchArgs: s.Args}
}

type toyDriver struct {
	*typist.Typist
	run agent.TerminalLaunch
}

func driveToy(run agent.TerminalLaunch) (*agent.Driver, error) {
	d := toyDriver{run: run, Typist: typist.New(run, typist.Box{
		State:          readToyBox,
		SubmitKey:      func() string { return "Enter" },
		Paste:          func(text string) ([]byte, error) { return []byte(text), nil },
		ShowTimeout:    10 * time.Second,
		ConfirmTimeout: 10 * time.Second,
	})}
	return &agent.Driver{Controls: d, StatusReport: d.statusReport}, nil
}

func readToyBox(s *screen.Screen) draft.State {
	switch x, y, _ := s.Cursor(); {
	case !strings.HasPrefix(agent.TextOf(s.Row(y)), "> "):
		return draft.Hidden
	case x == len("> "):
		return draft.Empty
	default:
		return draft.Filled
	}
}

func (d toyDriver) statusReport(payload string) {
	report := agent.ParseReport(payload)
	if report.State == "done" {
		d.run.Pane.EndTurn(wire.Turn{Outcome: wire.Done, Answer: report.Message})
	}
	switch state := report.PaneState(); state {
	case "":
	case wire.Blocked:
		d.run.Pane.Block(agent.Blocked{Text: report.Message})
	default:
		d.run.Pane.SetState(state)
	}
}

func (toyDriver) Hook(context.Context, []byte) ([]byte, error)                    { return nil, nil }
func (toyDriver) Exited()                                                         {}
func (toyDriver) Question() question.Question                                     { return question.Question{} }
func (toyDriver) Answer(context.Context, question.Question, question.Reply) error { return nil }

func (toyDriver) PreparePrompt(text string) (agent.Prompt, error) {
	return agent.InputBox{Longest: 1000}.Prompt(text)
}

func (d toyDriver) Interrupt(ctx context.Context) error {
	return agent.Press(ctx, d.run.Terminal, "Escape")
}
