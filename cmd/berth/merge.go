package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// mostFixes is how often --fix prompts the agent in one merge.
const mostFixes = 3

// A mergeReport is what merge prints with --json.
type mergeReport struct {
	api.Merged
	// Fixes counts the prompts of --fix.
	Fixes   int          `json:"fixes,omitempty"`
	Removed *api.Removed `json:"removed,omitempty"`
	// Rivals is the other panes of the pane's race.
	Rivals []string `json:"rivals,omitempty"`
}

func mergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge PANE [--squash] [-m MSG] [--rm] [--fix]",
		Short: "Check the work in a pane's worktree, and land it on its base branch",
		Long: "Commit what is pending in a pane's worktree, rebase it on its base branch, run the project's check,\n" +
			"and fast-forward the base. A conflict or a failed check leaves both as they were. Nothing is pushed.",
		Example: `  berth merge cart --rm
  berth merge cart --squash -m "Add a cart page" --fix`,
		Args: takes(0, 1),
	}
	var request api.Merge
	flags := command.Flags()
	flags.BoolVar(&request.Squash, "squash", false, "land the work as one commit")
	flags.StringVarP(&request.Message, "message", "m", "", "the `MSG` of the commit (default the task's first line)")
	flags.StringVar(&request.Into, "into", "", "land on this local `BRANCH` (default the worktree's base)")
	remove := flags.Bool("rm", false, "then remove the pane, its worktree and its branch")
	fix := flags.Bool("fix", false,
		fmt.Sprintf("let the agent fix a conflict or a failure, up to %d times", mostFixes))
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		request.Origin = from
		if err := checkText(request.Message, request.Into); err != nil {
			return err
		}
		pane, err := s.client.Pane(s, optional(args))
		if err != nil {
			return err
		}
		result, err := s.mergeAndFix(pane, request, *fix)
		if err != nil {
			return err
		}
		if result.Setback != nil {
			return cmp.Or(s.finish(result, nil), setbackError(pane, result))
		}
		if !s.json {
			fmt.Println(oneLine(describeMerge(result.Merged)))
		}
		if pane.Queued > 0 && !*remove {
			notef("warning: %s has queued prompts that were not sent, so their work has not landed", pane.ID)
		}
		var failed error
		result.Rivals, failed = s.offerToEndRace(pane, from)
		if *remove {
			removed, err := s.remove(pane.ID, api.Remove{Origin: from, Branch: true})
			if err != nil {
				failed = fmt.Errorf("the work has landed, but %w", err)
			} else {
				result.Removed = &removed
			}
		}
		return cmp.Or(s.finish(result, nil), failed)
	})
}

func describeMerge(merged api.Merged) string {
	switch merged.Commits {
	case 0:
		return fmt.Sprintf("the work of %s has landed on %s already", merged.Branch, merged.Base)
	case 1:
		return fmt.Sprintf("merged %s into %s: 1 commit, now at %.8s", merged.Branch, merged.Base, merged.Commit)
	default:
		return fmt.Sprintf("merged %s into %s: %d commits, now at %.8s",
			merged.Branch, merged.Base, merged.Commits, merged.Commit)
	}
}

func setbackError(pane api.Pane, result mergeReport) error {
	setback := result.Setback
	if result.Fixes > 0 {
		return fmt.Errorf("cannot merge %s, even after %d prompts: %s; nothing has landed; %s",
			pane.ID, result.Fixes, setback.Message, setback.Advice)
	}
	orFix := ""
	if pane.Conversation != "" {
		orFix = ", or give it to the agent with --fix"
	}
	return fmt.Errorf("cannot merge %s: %s; nothing has changed; %s%s",
		pane.ID, setback.Message, setback.Advice, orFix)
}

// mergeAndFix merges a pane. With fix, it gives each setback to the agent and tries again.
func (s *session) mergeAndFix(pane api.Pane, request api.Merge, fix bool) (result mergeReport, err error) {
	for ; ; result.Fixes++ {
		result.Merged, err = s.mergeWithTrust(pane.ID, request)
		if err != nil || result.Setback == nil || !fix || result.Fixes == mostFixes {
			return result, err
		}
		notef("%s; asking %s to fix that (%d of %d)", result.Setback.Message, pane.ID, result.Fixes+1, mostFixes)
		if err := s.promptForFix(pane.ID, result.Setback.Prompt); err != nil {
			return result, fmt.Errorf("nothing has landed: %w", err)
		}
	}
}

// promptForFix waits for the turn's end, and meanwhile tells the person of the agent's questions.
func (s *session) promptForFix(pane, text string) error {
	ctx, cancel := context.WithCancel(s)
	defer cancel()
	go func() {
		for {
			asking, err := s.client.Wait(ctx, pane, api.Wait{States: []sidecar.State{sidecar.Blocked}})
			if err != nil {
				return
			}
			notef(`%s asks: %s; run "berth answer %[1]s allow" or "berth attach %[1]s"`,
				pane, oneLine(asking.Question))
			answered := api.Wait{States: []sidecar.State{sidecar.Working, sidecar.Idle}, Since: asking.Since}
			if _, err := s.client.Wait(ctx, pane, answered); err != nil {
				return
			}
		}
	}()
	result, err := s.client.Prompt(ctx, pane, api.Prompt{Text: text, Wait: true})
	if err != nil {
		return err
	}
	warn(result.Warnings)
	return turnError(result)
}

// mergeWithTrust makes one merge. At a terminal it asks about a check that is not trusted.
func (s *session) mergeWithTrust(pane string, request api.Merge) (api.Merged, error) {
	merged, err := s.mergeOnce(pane, request)
	offer := api.OfferOf(err)
	if offer == nil || s.json || !atTerminal() {
		return merged, err
	}
	if agreed, failed := s.askAboutOffer(request.Origin, offer); !agreed {
		return merged, cmp.Or(failed, err)
	}
	return s.mergeOnce(pane, request)
}

// mergeOnce makes one merge. If that is interrupted or lost, it waits for the outcome, so as to report the truth.
func (s *session) mergeOnce(pane string, request api.Merge) (api.Merged, error) {
	request.ID = rand.Text()
	ctx, stop := signal.NotifyContext(s, os.Interrupt)
	merged, err := s.client.Merge(ctx, pane, request, os.Stderr)
	interrupted := ctx.Err() != nil
	stop()
	if err == nil || !interrupted && !errors.Is(err, api.ErrLost) {
		return merged, err
	}
	merged, unknown := s.client.MergeOutcome(s, pane, request)
	switch {
	case unknown != nil:
		return merged, fmt.Errorf("the merge was cut off, and may have landed; merge again to find out: %w", unknown)
	case merged.Commit != "":
		return merged, nil
	case interrupted:
		return merged, fmt.Errorf("the merge of %s was interrupted; nothing has landed", pane)
	default:
		return merged, fmt.Errorf("the supervisor died during the merge of %s; nothing has landed; merge again", pane)
	}
}

// offerToEndRace offers to remove the other panes of the winner's race. It returns those that it leaves.
func (s *session) offerToEndRace(winner api.Pane, from api.Origin) (left []string, _ error) {
	if winner.Race == "" {
		return nil, nil
	}
	panes, err := s.client.Panes(s)
	rivals := slices.DeleteFunc(panes, func(p api.Pane) bool {
		return p.Race != winner.Race || p.Host != winner.Host || p.ID == winner.ID
	})
	if err != nil || len(rivals) == 0 {
		return nil, err
	}
	var described []string
	for _, rival := range rivals {
		left = append(left, rival.ID)
		described = append(described, fmt.Sprintf("%s (%s)", cmp.Or(rival.Name, rival.ID), rival.Standing()))
	}
	question := fmt.Sprintf("Remove the rest of the race: %s? Their work stays in backup refs for %d days.",
		oneLine(strings.Join(described, ", ")), sidecar.BackupDays)
	if s.json || !atTerminal() || !confirm(question) {
		notef(`"berth rm %s --discard" removes the rest of the race, and keeps their work for %d days`,
			strings.Join(left, " "), sidecar.BackupDays)
		return left, nil
	}
	removed, failed := s.removeEach(rivals, api.Remove{Origin: from, Discard: true})
	for _, gone := range removed {
		left = slices.DeleteFunc(left, func(id string) bool { return id == gone.ID })
	}
	return left, failed
}
