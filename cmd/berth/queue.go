package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func queueCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "queue PANE [--remove ID | --clear] [--pause | --resume]",
		Short: "List the prompts that wait for an agent; remove them, pause or resume",
		Long: "List the prompts that berth holds for an agent, the next one first.\n" +
			"With a flag, change the queue, and list what is left.",
		Example: `  berth queue cart
  berth queue cart --remove q2 --resume`,
		Args: takes(0, 1),
	}
	var change api.ChangeQueue
	flags := command.Flags()
	flags.StringSliceVar(&change.Remove, "remove", nil, "remove the prompt with this `ID`, or several, as in q2,q3")
	flags.BoolVar(&change.Clear, "clear", false, "remove all the prompts")
	flags.BoolVar(&change.Pause, "pause", false, "send no further prompt until --resume")
	flags.BoolVar(&change.Resume, "resume", false, "go on after a pause")
	return jsonAction(command, func(s *session, args []string) error {
		if change.Pause && change.Resume {
			return usagef("give one of --pause and --resume")
		}
		if flags.Changed("remove") && len(change.Remove) == 0 {
			return usagef("--remove needs the id of a prompt, such as q2")
		}
		pane, err := s.client.Pane(s, optional(args))
		if err == nil && (len(change.Remove) > 0 || change.Clear || change.Pause || change.Resume) {
			pane, err = s.client.ChangeQueue(s, pane.ID, change)
		}
		if err != nil {
			return err
		}
		prompts, err := s.client.Queue(s, pane.ID)
		if err == nil && !s.json {
			printQueue(prompts)
		}
		if err == nil {
			noteQueues(pane)
		}
		return s.finish(prompts, err)
	})
}

func printQueue(prompts []api.QueuedPrompt) {
	const textColumn, pipeWidth = 3, 160
	rows := [][]string{{"ID", "AGE", "FROM", "PROMPT"}}
	for _, p := range prompts {
		text := fmt.Sprintf("%.1000s", p.Text)
		if p.Command {
			text = "(command) " + text
		}
		if p.Sending {
			text = "(being sent) " + text
		}
		rows = append(rows, []string{p.ID, ui.Age(time.Since(p.Created)), cmp.Or(p.By, "you"), oneLine(text)})
	}
	width := fitColumns(rows, cmp.Or(terminalWidth(), pipeWidth), textColumn)[textColumn]
	for _, row := range rows {
		row[textColumn] = ui.Render([]ui.Line{ui.Plain.Of(row[textColumn]).Shorten(width)})
	}
	if len(prompts) > 0 {
		printTable(rows)
	}
}

// enqueue adds a prompt to a pane's queue, and prints its id.
func (s *session) enqueue(pane string, request api.Enqueue) error {
	added, err := s.client.Enqueue(s, pane, request)
	if err != nil {
		return err
	}
	warn(added.Warnings)
	noteQueues(added.Pane)
	if !s.json {
		fmt.Println(added.PromptID)
	}
	return s.finish(added, nil)
}

// noteQueues says which of those panes have a queue that stands still, and why.
func noteQueues(panes ...api.Pane) {
	for _, pane := range panes {
		if pane.QueuePaused != "" {
			notef(`the queue of %s is paused (%s); "berth queue %[1]s --resume" goes on`, pane.ID, pane.QueuePaused)
		}
		if pane.Queued > 0 && pane.State == sidecar.Exited {
			notef(`%s has exited, and its queued prompts wait for "berth resume %[1]s"`, pane.ID)
		}
	}
}
