package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// largestPrompt is the most that any lane takes.
const largestPrompt = 1 << 20

func promptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "prompt PANE TEXT|-",
		Short: "Give an agent a prompt",
		Long: "Give an agent a prompt, once it is idle: exactly once and as text, or not at all.\n" +
			`With "-" the text is read from standard input.`,
		Args: takes(2, 2),
	}
	wait := command.Flags().Bool("wait", false, "wait for the turn to end, and print the answer")
	own := command.Flags().Bool("command", false, `run one of the agent's own commands, such as "/compact"`)
	queue := command.Flags().Bool("queue", false, "add it to the pane's queue, and return at once")
	timeout := timeoutFlag(command)
	return jsonAction(command, func(s *session, args []string) (err error) {
		if *queue && (*wait || timeout.Duration > 0) {
			return usagef(`--queue returns at once; to wait for the queue, run "berth wait PANE --state idle"`)
		}
		pane, text := args[0], args[1]
		if text == "-" {
			text, err = readPrompt(os.Stdin)
			if err != nil {
				return err
			}
		}
		if err := checkText(text); err != nil {
			return err
		}
		if *queue {
			return s.enqueue(pane, api.Enqueue{Text: text, Command: *own})
		}
		endWatch := s.watchLimits(pane)
		result, err := s.client.Prompt(s, pane,
			api.Prompt{Text: text, Command: *own, Wait: *wait, Timeout: timeout.Duration})
		endWatch(api.Pane{ID: result.ID, Limit: api.Limit{Notes: result.Limit.Notes}}) // The advice ends the error.
		if err := s.finish(result, err); err != nil {
			return err
		}
		warn(result.Warnings)
		if err := turnError(result); err != nil {
			return err
		}
		if !s.json {
			printText(result.Answer)
		}
		return nil
	})
}

// turnError returns an error for a turn that failed or was interrupted.
func turnError(result api.Prompted) error {
	switch result.Outcome {
	case sidecar.Failed:
		if advice := result.Limit.Advice(); advice != "" {
			result.Answer = strings.TrimSuffix(result.Answer, ".") + "; " + advice
		}
		return fmt.Errorf("the turn of %s failed: %s", result.ID, result.Answer)
	case sidecar.Interrupted:
		return fmt.Errorf("the turn of %s was interrupted", result.ID)
	}
	return nil
}

// readPrompt reads a file as any editor may have saved it.
func readPrompt(from io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(from, largestPrompt+1))
	if len(content) > largestPrompt {
		return "", fmt.Errorf("the text is larger than %d KiB; put it in a file, and name the file", largestPrompt>>10)
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n"), err
}
