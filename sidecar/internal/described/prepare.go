package described

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
)

func specOf(d *launchspec.Description, plan launchspec.Plan) launchspec.DescribedLaunchSpec {
	return launchspec.Described{Description: d}.Spec(plan).(launchspec.DescribedLaunchSpec)
}

// prepare is [agent.Agent.Prepare].
func prepare(d *launchspec.Description, request agent.Request) (agent.Prepared, error) {
	plan, spec := request.Plan, specOf(d, request.Plan)
	asked := spec.Kind().ParseArgs(plan.AllArgs())
	if asked.OneShot {
		return agent.Prepared{}, fmt.Errorf(`with these arguments %s holds no conversation that berth can follow; `+
			`"berth %[1]s" runs them without a pane`, d.Name)
	}
	if err := spec.Check(request.Environ); err != nil {
		return agent.Prepared{}, err
	}
	if _, err := extendedFiles(spec, launchspec.Runtime{Environ: request.Environ}); err != nil {
		return agent.Prepared{}, err
	}
	store := store{d, launchspec.Environment(spec, launchspec.Runtime{Environ: request.Environ}).Env}
	c, how := &plan.Conversation, d.Conversation
	// The agent may have saved the conversation in the moment before it ended.
	c.Saved = c.Saved || request.Relaunch && store.has(c.ID)

	var err error
	switch {
	case c.Saved:
		err = store.check(c.ID, how.Resume, "resume")
	case c.ForkOf != "":
		err = store.check(c.ForkOf, how.Fork, "fork")
		if !slices.ContainsFunc(how.Fork, takesID) {
			c.ID = ""
		}
	case c.Transcript != "": // It has had turns, which a new conversation would silently lack.
		err = cmp.Or(store.check(c.ID, how.Resume, "resume or fork"),
			fmt.Errorf("%s has not saved the conversation, so berth can neither resume nor fork it", d.Name))
	case asked.Chooses || how.New == nil:
		c.ID = ""
	}
	warnings := hooks.WithoutServices(&plan, d.Name, hooksOff(d, plan, request.Environ))
	prepared := agent.Prepared{Plan: plan, Conversation: *c, Warnings: warnings}
	if c.ID == "" && c.ForkOf == "" && !asked.Fork && store.has(asked.Resume) {
		prepared.Conversation.ID, prepared.Conversation.Saved = asked.Resume, true
	}
	return prepared, err
}

func takesID(arg launchspec.Template) bool { return strings.Contains(string(arg), "{{id}}") }

// A store is where an agent with that environment saves its conversations.
type store struct {
	description *launchspec.Description
	environ     launchspec.Environ
}

// has reports whether the conversation is known to be saved.
func (s store) has(id string) bool {
	return isID(id) && slices.ContainsFunc(s.description.Conversation.Saved, func(p launchspec.PathPattern) bool {
		found, _ := filepath.Glob(p.Glob(s.environ, id)) // A bad pattern finds nothing.
		return len(found) > 0
	})
}

// check returns the reason why the agent could not start from a conversation with those arguments.
func (s store) check(id string, args []launchspec.Template, verb string) error {
	d := s.description
	switch {
	case args == nil:
		return fmt.Errorf("%s cannot %s a conversation: its description does not say how", d.Name, verb)
	case !isID(id):
		return fmt.Errorf("%s has not told berth the id of its conversation, so berth cannot %s that", d.Name, verb)
	case d.Conversation.Saved == nil || s.has(id):
		return nil
	}
	var places []string
	for _, pattern := range d.Conversation.Saved {
		if glob := pattern.Glob(s.environ, id); glob != "" {
			places = append(places, glob)
		}
	}
	return fmt.Errorf("%s no longer has conversation %s: there is no %s", d.Name, id, strings.Join(places, " or "))
}

// isID reports whether a text is safe as a conversation's id, in a path and as an argument.
func isID(id string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return id != "" && len(id) <= 128 && strings.Contains(alphanumeric, id[:1]) &&
		strings.Trim(id, alphanumeric+"._:-") == ""
}
