package review

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// settleTimeout bounds the question whether the agent got a prompt.
const settleTimeout = 15 * time.Second

// An agent takes prompts. It is an [api.Client].
type agent interface {
	PromptNoted(ctx context.Context, pane string, noted api.NotedPrompt) (api.Prompted, error)
	Delivered(ctx context.Context, pane string, from api.Origin, noted api.NotedPrompt) (bool, error)
}

// A sender gives an agent the stored comments exactly once. It stores each prompt before it sends it, and drops the
// comments only when the agent has it. After a kill in between, the next review asks what became of that prompt.
type sender struct {
	store
	agent agent
	pane  string
	from  api.Origin
}

// send waits until the agent is idle, and returns how many comments it got. prefix is as in [promptOf].
func (s sender) send(ctx context.Context, prefix string) (sent int, _ error) {
	lock, err := s.lockSending()
	if errors.Is(err, home.ErrLocked) {
		return 0, errors.New("another review is sending the comments")
	} else if err != nil {
		return 0, err
	}
	defer lock.Close()
	earlier, err := s.settleLocked(ctx)
	if err != nil {
		return 0, err
	}
	n, err := s.update(func(n *notes) error {
		if len(n.Comments) > 0 {
			prompt := api.NotedPrompt{ID: rand.Text(), Text: promptOf(n.Comments, prefix), Began: time.Now()}
			n.Sending = &sending{NotedPrompt: prompt}
		}
		for _, c := range n.Comments {
			n.Sending.Comments = append(n.Sending.Comments, c.ID)
		}
		return nil
	})
	if err != nil || n.Sending == nil {
		return earlier, err
	}
	_, err = s.agent.PromptNoted(ctx, s.pane, n.Sending.NotedPrompt)
	if err == nil {
		return len(n.Sending.Comments), s.finish(true)
	}
	// A call that fails or is cancelled may have got through all the same.
	sent, unsettled := s.settleLocked(ctx)
	if sent > 0 || unsettled != nil {
		return sent, unsettled
	}
	return 0, err
}

// settle clears up after a review that ended while it was sending. It returns how many comments the agent got.
func (s sender) settle(ctx context.Context) (sent int, _ error) {
	lock, err := s.lockSending()
	if errors.Is(err, home.ErrLocked) {
		return 0, nil // That review still runs.
	} else if err != nil {
		return 0, err
	}
	defer lock.Close()
	return s.settleLocked(ctx)
}

func (s sender) settleLocked(ctx context.Context) (sent int, _ error) {
	n, err := s.notes()
	if err != nil || n.Sending == nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
	defer cancel()
	delivered, err := s.agent.Delivered(ctx, s.pane, s.from, n.Sending.NotedPrompt)
	if err != nil {
		return 0, fmt.Errorf("cannot tell yet whether the agent has the comments: %w", err)
	}
	if delivered {
		sent = len(n.Sending.Comments)
	}
	return sent, s.finish(delivered)
}

func (s sender) finish(delivered bool) error {
	_, err := s.update(func(n *notes) error {
		if delivered {
			n.Comments = slices.DeleteFunc(n.Comments, func(c comment) bool { return n.isSending(c.ID) })
		}
		n.Sending = nil
		return nil
	})
	return err
}
