package main

import (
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
	return reporting(&cobra.Command{
		Use:   "history PANE",
		Short: "Draw a conversation's turns and branches, with the files that changed",
		Args:  takes(0, 1),
	}, func(s *session, args []string) error {
		from, err := here(true)
		if err != nil {
			return err
		}
		history, err := s.client.History(s, optional(args), from)
		if err != nil || s.json {
			return s.quietly(history, err)
		}
		fmt.Printf("%s, conversation %s\n", history.Pane, history.Conversation)
		for shared := 0; shared <= len(history.Turns); shared++ {
			for _, branch := range history.Branches {
				if branch.After == shared {
					drawBranch(branch)
				}
			}
			if shared < len(history.Turns) {
				drawTurn("", "●", history.Turns[shared])
			}
		}
		fmt.Println("◆ now")
		return nil
	})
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

func drawTurn(margin, mark string, turn api.Turn) {
	at, layout := turn.Time.Local(), "Jan _2 15:04"
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		layout = "15:04"
	}
	fmt.Printf("%s%s %-2d %s  %s\n", margin, mark, turn.Number, at.Format(layout), displaywidth.TruncateString(oneLine(turn.Prompt), promptWidth, "…"))
	var files []string
	for _, change := range turn.Changes[:min(len(turn.Changes), filesShown)] {
		files = append(files, map[string]string{"added": "+", "modified": "~", "deleted": "-"}[change.Kind]+change.Path)
	}
	if more := len(turn.Changes) - filesShown; more > 0 {
		files = append(files, fmt.Sprintf("and %d more", more))
	}
	if turn.NotUndoable != "" {
		files = append(files, "files not undoable: "+turn.NotUndoable)
	}
	if len(files) > 0 {
		fmt.Printf("%s│    %s\n", margin, oneLine(strings.Join(files, "  ")))
	}
}
