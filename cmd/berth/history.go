package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

const (
	promptWidth      = 60
	branchTurnsShown = 3
	filesShown       = 5
)

func historyCommand() *cobra.Command {
	command := simpleCommand("history PANE",
		"Draw a conversation's turns and branches, with the files that changed", takes(0, 1))
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		history, err := s.client.History(s, optional(args), from)
		defer warn(history.Warnings)
		if err != nil || s.json {
			return s.finish(history, err)
		}
		fmt.Println(strings.TrimSuffix(history.Pane+", conversation "+history.Conversation, ", conversation "))
		for shared := 0; shared <= len(history.Turns); shared++ {
			for _, branch := range history.Branches {
				if branch.After == shared {
					drawBranch(branch)
				}
			}
			drawHandoff(history, shared)
			if shared < len(history.Turns) {
				drawTurn("", "●", history.Turns[shared])
			}
		}
		fmt.Println("◆ now")
		return nil
	})
}

// drawHandoff marks a change of the profile after so many turns.
func drawHandoff(history api.History, after int) {
	next := history.Profile
	if after < len(history.Turns) {
		next = history.Turns[after].Profile
	}
	if after > 0 && history.Turns[after-1].Profile != next {
		fmt.Printf("┊ handoff from %s to %s\n", oneLine(history.Turns[after-1].Profile), oneLine(next))
	}
}

func drawBranch(branch api.Branch) {
	where := "berth resume " + branch.Conversation
	if branch.Pane != "" {
		where = "running in " + branch.Pane
	}
	fmt.Printf("├─╮ %s (%s)\n", branch.Kind, where)
	if hidden := len(branch.Turns) - branchTurnsShown; hidden > 0 {
		fmt.Printf("│ ┊ %d earlier\n", hidden)
		branch.Turns = branch.Turns[hidden:]
	}
	for _, turn := range branch.Turns {
		drawTurn("│ ", "○", turn)
	}
}

// clockTime leaves out the date of a time of today.
func clockTime(t time.Time) string {
	at := t.Local()
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("Jan _2 15:04")
}

// spentText returns what follows a turn's prompt.
func spentText(spent api.Spent) string {
	switch tokens := api.ShortCount(spent.Total()); {
	case spent.Total() == 0:
		return ""
	case spent.Cost == nil:
		return fmt.Sprintf("  (%s tokens)", tokens)
	default:
		return fmt.Sprintf("  (%s tokens, est. %s)", tokens, spent.CostText())
	}
}

func drawTurn(margin, mark string, turn api.Turn) {
	prompt := displaywidth.TruncateString(oneLine(turn.Prompt), promptWidth, "…")
	fmt.Printf("%s%s %-2d %s  %s%s\n", margin, mark, turn.Number, clockTime(turn.Time), prompt, spentText(turn.Spent))
	var changed, left []string
	signs := map[string]string{"added": "+", "modified": "~", "deleted": "-"}
	for _, change := range turn.Changes {
		changed = append(changed, signs[change.Kind]+change.Path)
	}
	for _, l := range turn.Left {
		left = append(left, cmp.Or(l.Path, l.Reason))
	}
	line := func(title string, words ...string) {
		if text := joinSome(words, filesShown, "  "); text != "" {
			fmt.Printf("%s│    %s%s\n", margin, title, text)
		}
	}
	if turn.Reverted {
		line("reverted: ", changed...)
	} else {
		line("", changed...)
	}
	line("files not undoable: ", turn.NotUndoable)
	line("cannot be taken back: ", left...)
	line("changed by others: ", turn.Others...)
}
