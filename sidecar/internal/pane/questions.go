package pane

import (
	"context"

	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// awaitStartedAgent returns the launch of an agent that has made its first report.
func (p *pane) awaitStartedAgent(ctx context.Context) (*launch, error) {
	l, err := p.awaitAgent(ctx)
	if err != nil {
		return nil, err
	}
	return l, p.prompts.AwaitStarted(ctx)
}

func (p *pane) question(ctx context.Context, _ wire.None) (question.Question, error) {
	l, err := p.awaitStartedAgent(ctx)
	if err != nil {
		return question.Question{}, err
	}
	return l.questions.Question(ctx)
}

func (p *pane) answer(ctx context.Context, answer question.Answer) (wire.Status, error) {
	l, err := p.awaitStartedAgent(ctx)
	if err == nil {
		err = l.questions.Answer(ctx, answer)
	}
	return p.status.Current(), p.withPaneID(err)
}

// replyInChat takes an answer that the person has typed into the chat view.
func (p *pane) replyInChat(ctx context.Context, asked question.Question, reply question.Reply) error {
	l, err := p.awaitAgent(ctx)
	if err != nil {
		return err
	}
	return l.questions.Reply(ctx, asked, reply)
}

// typeAnswer is [asking.Agent.Typing].
func (l *launch) typeAnswer(press func() error) error {
	return l.pane.console.Exclusively(func() error {
		l.Notify(turn.Input{})
		return press()
	})
}
