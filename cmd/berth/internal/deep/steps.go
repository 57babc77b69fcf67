package deep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/scripted/model"
)

// steps returns a step for each feature, in the order in which they run.
func steps() []step {
	return []step{
		{sidecar.FeatureLaunch, (*scenario).launch, true},
		{sidecar.FeaturePrompt, (*scenario).prompt, true},
		{sidecar.FeatureTools, (*scenario).tools, false},
		{sidecar.FeatureQuestion, (*scenario).question, false},
		{sidecar.FeatureUndoFiles, (*scenario).undoFiles, false},
		{sidecar.FeatureUndo, (*scenario).undo, false},
		{sidecar.FeatureFork, (*scenario).fork, false},
		{sidecar.FeatureResume, (*scenario).resume, false},
	}
}

// The file that a turn changes and an undo brings back.
const (
	notesFile     = "notes.txt"
	originalNotes = "original\n"
)

const forkPrompt = "Go on in the fork."

func (s *scenario) launch(ctx context.Context) (string, error) {
	// Without git there are no checkpoints, which the undo of files then reports.
	_, _ = s.run(ctx, "/bin/sh", "-c", "git init -q")
	var spec struct{ Env []string }
	if err := s.berth(ctx, &spec, "spec", profile); err != nil {
		return "", err
	}
	s.guard.launched, s.homeWritten = spec.Env, s.homeChanged()
	pane, err := s.start(ctx, "run", profile)
	s.pane = pane.ID
	return "the agent started, and berth saw it become idle", err
}

func (s *scenario) prompt(ctx context.Context) (string, error) {
	const prompt, answer = "Say that you are ready.", "Ready for the check."
	// The model holds its reply until berth has seen the agent at work.
	gate := model.NewGate()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	working := make(chan error, 1)
	go func() {
		defer gate.Open()
		working <- s.berth(watching, nil, "wait", s.pane, "--state", "working")
	}()
	reply := gate.Hold(model.Say(answer))
	request, ended, err := s.take(ctx, s.pane, turn{prompt: prompt, replies: []model.Step{reply}})
	stop()
	neverWorking := <-working != nil
	s.history = []string{prompt}
	switch {
	case errors.Is(err, errTimeUp) && len(request.Prompts) > 0 && neverWorking:
		return "", errors.New("the model got the prompt, but berth did not see the agent working")
	case err != nil:
		return "", err
	case neverWorking:
		return "", errors.New("berth took the turn for ended before the model had answered")
	case !slices.Equal(request.Prompts, s.history):
		return "", fmt.Errorf("the model got %q in place of the prompt %q", request.Prompts, prompt)
	case !strings.Contains(ended.Answer, answer):
		return `the model got the prompt, and berth followed the turn; "prompt --wait" does not print the answer`, nil
	}
	return "the model got the prompt, and berth followed the turn and read the answer", nil
}

func (s *scenario) tools(ctx context.Context) (string, error) {
	call := model.CallMCP("berth", "list_panes", "{}")
	if err := s.converse(ctx, turn{prompt: "List the panes.", replies: []model.Step{call}}); err != nil {
		return "", err
	}
	requests := s.model.Requests()
	results := requests[len(requests)-1].Results
	if len(results) == 0 {
		return "", declined{errors.New("the model called list_panes, and got no result")}
	}
	// Some agents quote the result as JSON once more.
	if text := strings.ReplaceAll(results[0].Text, `\`, ""); !strings.Contains(text, `"own":true`) {
		return "", declined{fmt.Errorf("the model called list_panes, and got %.200q", results[0].Text)}
	}
	return "the model called list_panes, and got the agent's own pane", nil
}

func (s *scenario) question(ctx context.Context) (string, error) {
	const file = "allowed.txt"
	const command = "touch " + file
	made := func() bool { return isFile(s.path(projectFolder, file)) }
	asked := false
	answer := func(ctx context.Context) error {
		if asked {
			return errors.New("berth showed the agent as blocked again after the answer")
		}
		var q api.Asked
		if err := s.berth(ctx, &q, "question", s.pane); err != nil {
			return fmt.Errorf("berth showed the agent as blocked, and then: %w", err)
		}
		switch {
		case made():
			return errors.New("the agent ran the command before berth had answered")
		case q.Type != question.Permission || !strings.Contains(q.Command+q.Detail+q.Text, command):
			return fmt.Errorf("the agent asked to run %q, and berth read the %s %q", command, q.Type, q.Text)
		}
		asked = true
		return s.berth(ctx, nil, "answer", s.pane, "allow", "--id", q.ID)
	}
	switch err := s.converse(ctx, turn{"Make a file.", []model.Step{model.Shell(command)}, answer}); {
	case errors.Is(err, errTimeUp) && !asked && !made():
		return "", fmt.Errorf("berth saw no question: %w", err)
	case err != nil:
		return "", err
	case !asked && made():
		return "", declined{errors.New("the agent ran a command without asking")}
	case !made():
		return "", errors.New("the turn ended, and the command had not run")
	}
	return "berth read the command that the agent asked about, and it ran once allowed", nil
}

func (s *scenario) notes() string {
	content, _ := os.ReadFile(s.path(projectFolder, notesFile))
	return string(content)
}

func (s *scenario) undoFiles(ctx context.Context) (string, error) {
	const prompt = "Change the notes."
	s.undoErr = untried{errors.New("it needs a turn that changes a file")}
	if err := os.WriteFile(s.path(projectFolder, notesFile), []byte(originalNotes), 0o600); err != nil {
		return "", untried{err}
	}
	change := model.Shell("echo changed >" + notesFile)
	if err := s.converse(ctx, turn{prompt: prompt, replies: []model.Step{change}}); err != nil {
		return "", untried{fmt.Errorf("it needs a turn that changes a file: %w", err)}
	}
	if s.notes() == originalNotes {
		return "", untried{errors.New("the agent did not run the command that changes a file")}
	}

	command := "undo --files"
	_, s.undoErr = s.start(ctx, "undo", s.pane, "--files")
	if _, refused := errors.AsType[refusal](s.undoErr); refused {
		return "", s.undoErr
	}
	if _, isDeclined := errors.AsType[declined](s.undoErr); isDeclined {
		if sidecar.Known(s.kind).Features[sidecar.FeatureUndo] == sidecar.Supported {
			return "", s.undoErr
		}
		// An agent that cannot drop a turn can still have its files reverted.
		command = "revert"
		if err := s.berth(ctx, nil, "revert", s.pane, "--turn", strconv.Itoa(len(s.history))); err != nil {
			return "", errors.Join(s.undoErr, err)
		}
	} else {
		s.undone, s.history = prompt, s.history[:len(s.history)-1]
	}
	if notes := s.notes(); notes != originalNotes {
		return "", fmt.Errorf("after \"berth %s\" the file has %q, and not %q", command, notes, originalNotes)
	}
	return fmt.Sprintf(`"berth %s" brought back the file that the agent had changed`, command), nil
}

func (s *scenario) undo(ctx context.Context) (string, error) {
	const prompt = "Go on after the undo."
	if s.pane == "" { // The undo of files has failed, which says nothing about that of a turn.
		s.undone = "Say something to take back."
		if err := s.converse(ctx, turn{prompt: s.undone}); err != nil {
			return "", untried{err}
		}
		_, s.undoErr = s.start(ctx, "undo", s.pane)
		if s.undoErr == nil {
			s.history = s.history[:len(s.history)-1]
		}
	}
	if s.undoErr != nil {
		return "", s.undoErr
	}
	err := s.remembers(ctx, s.pane, prompt, s.undone)
	s.history = append(s.history, prompt)
	return "the model got the earlier turns, and not the one that was undone", err
}

func (s *scenario) fork(ctx context.Context) (string, error) {
	if err := s.needConversation(ctx); err != nil {
		return "", err
	}
	fork, err := s.start(ctx, "fork", s.pane, "--tab")
	if err != nil {
		return "", err
	}
	if err := s.remembers(ctx, fork.ID, forkPrompt); err != nil {
		return "", err
	}
	var parent api.Pane
	if err := errors.Join(s.berth(ctx, &fork, "stop", fork.ID),
		s.berth(ctx, &parent, "wait", s.pane, "--state", "idle")); err != nil {
		return "", err
	}
	if fork.Conversation == parent.Conversation {
		return "", errors.New("the fork goes on in its parent's conversation")
	}
	return "the model got the earlier turns in a new conversation", nil
}

func (s *scenario) resume(ctx context.Context) (string, error) {
	if err := s.needConversation(ctx); err != nil {
		return "", err
	}
	s.shown = s.pane
	if err := s.berth(ctx, nil, "stop", s.pane); err != nil {
		return "", err
	}
	if _, err := s.start(ctx, "resume", s.pane); err != nil {
		return "", err
	}
	err := s.remembers(ctx, s.pane, "Go on after the resume.", forkPrompt)
	return "the model got the earlier turns after a stop", err
}
