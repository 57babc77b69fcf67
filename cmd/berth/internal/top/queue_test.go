package top

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func queued(n int) (prompts []api.QueuedPrompt) {
	for i := range n {
		prompts = append(prompts, api.QueuedPrompt{ID: fmt.Sprint("q", i+1), Text: fmt.Sprint("task ", i+1)})
	}
	return prompts
}

func TestAPromptIsQueuedUnlessItsAgentIsFree(t *testing.T) {
	behind, paused := agent(1, sidecar.Idle, 0), agent(1, sidecar.Idle, 0)
	behind.Queued, paused.Queued, paused.QueuePaused = 1, 1, "a turn failed"
	for route, panes := range map[string][]api.Pane{
		"p1/prompt":  {agent(1, sidecar.Idle, 0), paused},
		"p1/enqueue": {agent(1, sidecar.Working, 0), agent(1, sidecar.Blocked, 0), behind},
	} {
		for _, pane := range panes {
			d := newHarness(t, 40, 20, pane)
			d.keys("ccompact")
			d.send(tea.KeyEnter, route, `"text":"/compact"`, `"command":true`)
			d.key(tea.KeyEscape)
			d.keys("p/compact")
			d.refusal = "no link"
			d.send(tea.KeyEnter, route, `"text":"/compact"`)
			d.keys("p")
			d.shows("› /compact")
		}
	}
}

func TestOnlyThePromptsThatWereShownAreRemoved(t *testing.T) {
	pane := agent(1, sidecar.Idle, 0)
	pane.Name, pane.Queued, pane.QueuePaused = "long-named-agent", 3, "a turn failed"
	d := newHarness(t, 40, 20, pane)
	arrive(d, &d.queue, newWaiting(queued(3)))
	d.shows("○ idle", "3 paused", "3 queued, paused: a turn failed", "> task 1", "w queue")

	d.ignores("w2y")
	arrive(d, &d.queue, newWaiting(queued(4)[1:]))
	d.read()
	d.send('y', "p1/queue", `{"remove":["q2"]}`)
	d.shows("3. task 4", "r resume", "p add", "1-3 remove", "c clear")
	d.keys("c")
	arrive(d, &d.queue, newWaiting(queued(5)[1:]))
	d.read()
	d.send('y', `{"remove":["q2","q3","q4"]}`)
	d.send('r', `{"resume":true}`)
}

func TestACommandsOutputCanBeScrolledTo(t *testing.T) {
	d := newHarness(t, 40, 20, agent(1, sidecar.Idle, 0))
	d.keys("cstats")
	d.send(tea.KeyEnter, "p1/prompt")
	d.screen()
	d.Update(then(func() { d.preview.lines = screenLines("the output\n" + strings.Repeat("more\n", 40) + "the end") }))
	d.shows("the end")
	d.keys("g")
	d.shows("the output")

	d.key(tea.KeyEscape)
	d.refusal = "no such command"
	d.keys("cstast")
	d.send(tea.KeyEnter, "p1/prompt")
	d.keys("c")
	d.shows("› /stast")
}
