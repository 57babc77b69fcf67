package main

import (
	"cmp"
	"errors"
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
		Args: takesOnlyPane,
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
		changes := len(change.Remove) > 0 || change.Clear || change.Pause || change.Resume
		if err == nil && changes {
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
		if !changes && standsStill(pane, prompts) {
			notef(`%s is idle, so %s may be held up by a draft or a menu; "berth capture %[1]s" shows its screen`,
				pane.ID, prompts[0].ID)
		}
		return s.finish(prompts, err)
	})
}

// takesOnlyPane names the right form to someone who guesses "queue PANE clear" or "queue PANE TEXT".
func takesOnlyPane(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return errors.New(`this takes one pane, and changes its queue by flags such as --clear or --remove q2,q3; ` +
			`"berth prompt PANE --queue TEXT" adds to it`)
	}
	return nil
}

// standsStill reports whether a queue that is not paused has sent nothing to an agent that has long been idle.
func standsStill(pane api.Pane, prompts []api.QueuedPrompt) bool {
	const longerThanUsual = 15 * time.Second
	return len(prompts) > 0 && pane.State == sidecar.Idle && pane.QueuePaused == "" && !pane.Unreachable &&
		min(time.Since(pane.Since), time.Since(prompts[0].Created)) > longerThanUsual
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
