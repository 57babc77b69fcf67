package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/form"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/question"
)

// The model reads these, which are Claude's own words in the terminal lane.
const (
	rejection  = "The user rejected this tool use."
	withReason = rejection + " To tell you how to proceed, the user said:\n"
)

func (s *stream) Question() question.Question {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests.Question()
}

func (s *stream) Answer(_ context.Context, asked question.Question, reply question.Reply) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests.Answer(asked, reply)
}

// asked handles a control request. Each needs a reply, since Claude waits for one without a timeout.
func (s *stream) asked(id string, r request) {
	switch {
	case r.Subtype == "elicitation":
		s.askForm(id, r)
	case r.Subtype != "can_use_tool":
		s.outbox.refuse(id, fmt.Sprintf("berth does not support the control request %q", r.Subtype))
	case r.Tool == "AskUserQuestion":
		s.askChoices(id, r)
	default:
		s.askPermission(id, r)
	}
}

// askForm asks an MCP server's question.
func (s *stream) askForm(id string, r request) {
	f, err := form.Parse(strings.TrimSpace(r.Server+" asks: "+r.Message+" "+r.URL), r.Form)
	if err != nil {
		s.view.Note(err.Error())
		s.outbox.decide(id, decision{Result: form.Cancelled})
		return
	}
	s.requests.Add(&agent.OpenRequest{
		ID: id, Questions: f.Questions(), Check: f.Check,
		Dismiss: func() { s.outbox.decide(id, decision{Result: form.Declined}) },
		Respond: func(replies []question.Reply) {
			if replies[len(replies)-1].EndsTurn() {
				s.stop()
			} else {
				s.outbox.decide(id, decision{Result: f.Result(replies)})
			}
		},
	})
}

// askOfCall queues the questions about a tool call. A denial ends the turn, as Esc does
// in the terminal lane, unless it has a reason.
func (s *stream) askOfCall(id string, r request, asking *agent.OpenRequest, allow func([]question.Reply) decision) {
	for i := range asking.Questions {
		asking.Questions[i].TakesReason = true
		asking.Questions[i].Truncated = asking.Questions[i].Truncated || r.shortened
	}
	asking.ID, asking.Background = id, r.Subagent != ""
	asking.Dismiss = func() { s.outbox.decide(id, decision{Behavior: "deny", Message: rejection, Interrupt: true}) }
	asking.Respond = func(replies []question.Reply) {
		switch last := replies[len(replies)-1]; {
		case !last.Deny:
			s.outbox.decide(id, allow(replies))
		case last.Text != "":
			s.outbox.decide(id, decision{Behavior: "deny", Message: withReason + last.Text})
		default:
			s.stop()
		}
	}
	s.requests.Add(asking)
}

// askChoices asks the model's multiple-choice questions. Their answers go back as part of the call's input.
func (s *stream) askChoices(id string, r request) {
	questions := choicesOf(r.Input)
	if len(questions) == 0 {
		s.outbox.decide(id, decision{Behavior: "deny", Message: "The call has no question to ask."})
		return
	}
	s.askOfCall(id, r, &agent.OpenRequest{Questions: questions}, func(replies []question.Reply) decision {
		answers := map[string]string{}
		for i, q := range questions {
			if words := q.Words(replies[i]); q.Multiple && len(words) > 0 {
				answers[q.Text] = joinPicks(words)
			} else if len(words) > 0 {
				answers[q.Text] = words[0]
			}
		}
		var input map[string]any
		decode(r.Input, &input)
		input["answers"] = answers
		return decision{Behavior: "allow", Input: input}
	})
}

func choicesOf(input json.RawMessage) (questions []question.Question) {
	var call struct {
		Questions []struct {
			Question    string
			MultiSelect bool
			Options     []struct{ Label, Description, Preview string }
		}
	}
	decode(input, &call)
	for _, asked := range call.Questions {
		q := question.Question{
			Type: question.Form, Text: asked.Question, Multiple: asked.MultiSelect, FreeText: true, Optional: true,
		}
		for _, o := range asked.Options {
			about := strings.TrimSpace(o.Description + "\n" + o.Preview)
			q.Options = append(q.Options, question.Option{Label: o.Label, Kind: question.Choice, Description: about})
		}
		questions = append(questions, q)
	}
	return questions
}

// joinPicks quotes each pick that Claude would otherwise split into two.
func joinPicks(picks []string) string {
	for i, pick := range picks {
		if strings.Contains(pick, ", ") || strings.Contains(pick, `"`) {
			picks[i] = strconv.Quote(pick)
		}
	}
	return strings.Join(picks, ", ")
}

// An offer is an option, and the changes to the permissions that come with it.
type offer struct {
	label   string
	kind    question.Kind
	changes []permissionChange
}

func (s *stream) askPermission(id string, r request) {
	q := questionOfCall(r.Tool, jsonl.Value(r.Input))
	q.Detail = strings.TrimSpace(q.Detail + "\n" + r.Reason)
	offers := offersFor(r)
	for _, o := range offers {
		q.Options = append(q.Options, question.Option{Label: o.label, Kind: o.kind})
	}
	asking := &agent.OpenRequest{Questions: []question.Question{q}, Summary: "approve " + r.Tool}
	if subject := subjectOf(r.Tool, r.Input); subject != "" {
		asking.Summary += ": " + subject
	}
	s.askOfCall(id, r, asking, func(replies []question.Reply) decision {
		return decision{Behavior: "allow", Permissions: offers[replies[0].Picks[0]].changes}
	})
}

func offersFor(r request) []offer {
	if r.Tool == "ExitPlanMode" {
		// Left to itself, Claude would go back to the mode that it had before, which may be one that asks nothing.
		into := func(mode string) []permissionChange {
			return []permissionChange{{Type: "setMode", Mode: mode, Destination: "session"}}
		}
		return []offer{
			{"Yes, manually approve edits", question.Once, into("default")},
			{"Yes, auto-accept edits", question.Always, into("acceptEdits")},
			{"No, keep planning", question.Deny, nil},
		}
	}
	offers := []offer{{"Yes", question.Once, nil}}
	if always := lastingOffer(r.Suggestions); len(always.changes) > 0 && !r.NoRule {
		offers = append(offers, always)
	}
	return append(offers, offer{"No", question.Deny, nil})
}

// lastingOffer takes those of Claude's suggestions that its label can spell out. Beside
// a rule, which is enough to allow the call, it leaves the mode as it is.
func lastingOffer(suggestions []permissionChange) offer {
	hasRule := slices.ContainsFunc(suggestions, func(c permissionChange) bool { return len(c.Rules) > 0 })
	always := offer{label: "Yes", kind: question.Always}
	for _, change := range suggestions {
		what, where := change.effect(), destinations[change.Destination]
		if what != "" && where != "" && (change.Mode == "" || !hasRule) {
			always.label += ", and " + what + " " + where
			always.changes = append(always.changes, change)
		}
	}
	return always
}

var destinations = map[string]string{
	"session":         "for this session",
	"localSettings":   "from now on (saved in the project's .claude/settings.local.json)",
	"projectSettings": "from now on (saved in the project's shared .claude/settings.json)",
	"userSettings":    "in every project (saved in your own settings.json)",
}

// effect returns what a change allows, or "" if berth does not offer it.
func (c permissionChange) effect() string {
	switch {
	case c.Type == "addRules" && c.Behavior == "allow":
		var rules []string
		for _, rule := range c.Rules {
			if rule.Content == "" {
				rules = append(rules, "every call of "+rule.Tool)
			} else {
				rules = append(rules, rule.Tool+"("+rule.Content+")")
			}
		}
		return "allow " + strings.Join(rules, ", ")
	case c.Type == "addDirectories":
		return "allow access to " + strings.Join(c.Directories, ", ")
	case c.Type == "setMode" && c.Mode == "acceptEdits":
		return "accept all edits"
	default:
		return ""
	}
}
