package move

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/history"
	"github.com/berth/berth/supervisor/internal/records"
)

// Revert takes back what one turn did to the files, and keeps what has happened to them since. It has an intent as a
// move has, but the agent goes on. It is made at the moment that the intent has the note for the agent.
func (mover *Mover) Revert(
	ctx context.Context, c access.Caller, target records.Record, request api.Revert,
) (result api.Reverted, _ error) {
	m, err := mover.beginWithPast(ctx, c, target.Pane, request.Origin)
	if err != nil {
		return result, err
	}
	defer m.end()
	revert, result, err := m.planRevert(request)
	if err != nil || request.DryRun {
		return result, err
	}
	m.nameFiles(sidecar.ByRevert)
	err = m.run(
		revertFiles(&revert, sidecar.ByRevert, &result.Copies),
		step{name: "write the note", do: func(m *move) error {
			m.intent.Note = history.RevertNote(result)
			return m.writeIntent()
		}},
	)
	if err != nil {
		return result, err
	}
	if err := m.tell(); err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
	return result, nil
}

// planRevert works a revert out, and refuses one that cannot be made as it was asked for.
func (m *move) planRevert(request api.Revert) (revert sidecar.Revert, result api.Reverted, _ error) {
	if request.Turn < 1 {
		return revert, result, api.Errorf(api.Invalid, "turns are numbered from 1")
	}
	if err := m.checkIdle(); err != nil {
		return revert, result, err
	}
	transcript, err := m.past.Read(m.record.Status)
	if err != nil {
		return revert, result, err
	}
	if request.Turn > len(transcript.Turns) {
		return revert, result, fmt.Errorf("its conversation has %s", history.CountTurns(len(transcript.Turns)))
	}
	turn := transcript.Turns[request.Turn-1]
	if m.past.Files(m.ctx, turn).Reverted {
		return revert, result, fmt.Errorf("turn %d is already reverted", request.Turn)
	}
	asked := sidecar.RevertRequest{Turns: []sidecar.PastTurn{turn}, Pane: m.record.Pane, Merge: true}
	revert, err = m.past.PlanRevert(m.ctx, asked)
	if err != nil {
		return revert, result, err
	}
	result = api.Reverted{
		Pane: m.record.Pane, Turn: request.Turn, Prompt: turn.Prompt, Plan: planName(asked.Turns, revert),
		Changes: revert.Changes, Risks: revert.Risks, Left: revert.Left, Others: revert.Others,
	}
	return revert, result, checkRevert(request, revert, result.Plan)
}

func checkRevert(request api.Revert, revert sidecar.Revert, plan string) error {
	switch {
	case len(revert.Conflicts) > 0:
		return fmt.Errorf("turn %d conflicts with other changes to these files, so nothing was changed:\n  %s\n"+
			`revert the later turns first; "berth blame FILE" names them`,
			request.Turn, strings.Join(quoted(revert.Conflicts), "\n  "))
	case len(revert.Changes) == 0 && len(revert.Left) > 0:
		return fmt.Errorf("turn %d changed nothing that can be taken back, only %s", request.Turn, revert.Left[0])
	case len(revert.Changes) == 0:
		return fmt.Errorf("the files have no change of turn %d to take back", request.Turn)
	case request.DryRun:
		return nil
	case request.Plan != "" && request.Plan != plan:
		return errPlanChanged
	case len(revert.Risks) > 0 && !request.Force:
		return atStake(revert.Risks)
	}
	return nil
}

func quoted(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, fmt.Sprintf("%q", path))
	}
	return all
}

// tell gives the agent the intent's note. After a crash it may get that twice.
func (m *move) tell() error {
	if !m.record.IsAgent() {
		return nil
	}
	if err := m.Tell(m.ctx, m.site, m.record, m.intent.Note); err != nil {
		return fmt.Errorf("the files are reverted, but the agent may not be told so: %w", err)
	}
	return nil
}
