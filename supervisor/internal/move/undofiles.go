package move

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/history"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/records"
)

// This file is undo and redo for a program whose conversation berth cannot rewind. Only files change, and the
// program goes on. As with a revert, a recovery takes the change back unless the record has it.

// isFilesOnly reports whether the rewind leaves the conversation as it is. The transcript must have been read.
func (r *rewind) isFilesOnly() bool {
	lineage := r.record.Lineage
	return r.transcript.FilesOnly &&
		(r.path == launch.Undo || len(lineage.FilesUndone) > 0 || len(lineage.Undone) == 0)
}

// findTurnsOfFiles sets r.turns, and adds what is to be reverted to files.
func (r *rewind) findTurnsOfFiles(files *sidecar.RevertRequest) error {
	undone, pane := r.record.Lineage.FilesUndone, r.record.Pane
	if r.path == launch.Redo {
		if len(undone) == 0 {
			return errors.New("nothing was undone")
		}
		r.turns = slices.DeleteFunc(slices.Clone(r.transcript.Turns), func(turn sidecar.PastTurn) bool {
			return !slices.Contains(undone[0].Turns, turn.IDs[0])
		})
		if undone[0].Files != "" {
			files.Names = []string{undone[0].Files}
		}
		return nil
	}
	if !r.request.Files {
		return fmt.Errorf(`berth cannot take turns out of this program's conversation; `+
			`"berth undo %s --files" reverts what they did to the files`, pane)
	}
	left := slices.DeleteFunc(slices.Clone(r.transcript.Turns), func(turn sidecar.PastTurn) bool {
		return undone.Has(turn.IDs[0])
	})
	count := cmp.Or(r.request.Turns, 1)
	if count > len(left) {
		return fmt.Errorf("it has %s whose files are not undone", history.CountTurns(len(left)))
	}
	r.turns = left[len(left)-count:]
	files.Turns = r.turns
	return nil
}

// changeOnlyFiles carries out the plan.
func (r *rewind) changeOnlyFiles() (api.Rewound, error) {
	cause := sidecar.Cause(r.path)
	if len(r.revert.Changes) > 0 {
		r.nameFiles(sidecar.ByRevert + "-" + cause) // The name tells a recovery that the program was not halted.
	}
	undone := r.record.Lineage.FilesUndone
	if r.path == launch.Redo {
		undone = undone[1:]
	} else {
		latest := records.FilesUndo{Files: r.intent.Files, Partial: len(r.request.Paths) > 0}
		for _, turn := range r.turns {
			latest.Turns = append(latest.Turns, turn.IDs[0])
		}
		undone = undone.With(latest)
	}
	err := r.run(revertFiles(&r.revert, cause, &r.result.Copies))
	if err == nil {
		r.Panes.EndFilesMove(r.record.Pane, undone)
	}
	if len(r.revert.Risks) > 0 && r.result.Copies != "" {
		r.result.Warnings = append(r.result.Warnings, "copies of the files as they were are in "+r.result.Copies)
	}
	return r.result, err
}
