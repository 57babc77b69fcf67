package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

// signInCommand is berth's own command that offers an agent's ways to sign in.
const signInCommand = "signin"

var errNotSignedIn = errors.New("the sign-in was declined")

func needsSignIn(err error) bool {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	return ok && refusal.Code == sdk.NewAuthRequired(nil).Code
}

// notSignedIn words an agent's refusal, with each way out of it. offer names the step that leads
// to the methods which the agent carries out itself.
func (d *driver) notSignedIn(err error, offer string) string {
	var ways []string
	if len(d.methods.byAgent()) > 0 {
		ways = append(ways, offer)
	}
	ways = append(ways, d.otherWays()...)
	if len(ways) == 0 {
		ways = []string{"sign in with its own command, or name its key's variable in the profile's env.keep"}
	}
	return "the agent is not signed in (" + reason(err) + "); " + strings.Join(ways, ", or ")
}

// otherWays returns the ways to sign in that the person takes outside the pane.
func (d *driver) otherWays() []string {
	if d.SignIn != "" {
		return []string{d.SignIn}
	}
	return d.methods.advice(d.kind, d.Program)
}

// signIn asks the person for a method, and has the agent carry it out, until one succeeds. berth never picks
// one: it decides whose account pays, and some agents save the choice.
func (d *driver) signIn(why string) error {
	methods := d.methods.byAgent()
	q := question.Question{Type: question.Dialog, Text: "How do you want to sign the agent in?"}
	for _, method := range methods {
		q.Options = append(q.Options, question.Option{
			Label: cmp.Or(method.Name, method.ID), Kind: question.Choice, Description: method.Description,
		})
	}
	others := d.otherWays()
	for {
		q.Detail = why
		if len(others) > 0 {
			q.Detail += "\nOr leave this agent, " + strings.Join(others, ", or ") + ", and resume it."
		}
		picks := d.askOutsideTurn(context.Background(), q).Picks
		if len(picks) == 0 {
			return errNotSignedIn
		}
		err := d.authenticate(methods[picks[0]])
		if err == nil || errors.Is(err, errNotSignedIn) {
			return err
		}
		why = "That sign-in failed: " + reason(err)
	}
}

// authenticate keeps the pane blocked while the agent signs in, since that mostly waits for the person.
func (d *driver) authenticate(method authMethod) error {
	d.signingIn.Store(true)
	defer d.signingIn.Store(false)
	waiting, stop := context.WithCancel(context.Background())
	defer stop()
	name := cmp.Or(method.Name, method.ID)
	asked := wait.Go(nil, func() {
		d.askOutsideTurn(waiting, question.Question{
			Type: question.Dialog, Text: fmt.Sprintf("The agent is signing in with %q. Do what it asks for.", name),
			Options: []question.Option{{Label: "Give up", Kind: question.Deny}},
		})
		stop()
	})
	request := sdk.AuthenticateRequest{MethodId: sdk.AuthMethodId(method.ID)}
	_, err := sdk.SendRequest[sdk.AuthenticateResponse](d.conn, waiting, sdk.AgentMethodAuthenticate, request)
	if err != nil && (waiting.Err() != nil || d.disconnected()) {
		err = errNotSignedIn
	}
	stop()
	<-asked
	return err
}

// askOutsideTurn asks a question of berth's own. The reply is zero if ctx or the agent ends first.
func (d *driver) askOutsideTurn(ctx context.Context, q question.Question) question.Reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_ = wait.For(ctx, d.conn.Done())
		cancel()
	}()
	d.mu.Lock()
	defer d.mu.Unlock()
	first := func(replies []question.Reply) question.Reply { return replies[0] }
	return await(ctx, d, &agent.OpenRequest{Questions: []question.Question{q}}, first, question.Reply{})
}

// runSignIn carries out [signInCommand]. It returns once the question is asked.
func (d *driver) runSignIn(context.Context, string) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended {
		return "", errEnded
	}
	d.ready = false // No prompt may come between two of the questions.
	d.Pane.Block(agent.Blocked{Text: "sign in", Choice: true})
	d.busy.Go(func() {
		if d.signIn("") == nil {
			d.View.Note("The agent is signed in")
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.ready = true
		d.publish()
	})
	return "", nil
}

// byAgent returns the methods that the agent carries out itself, when it is asked to authenticate.
func (all authMethods) byAgent() authMethods {
	return slices.DeleteFunc(slices.Clone(all), func(m authMethod) bool {
		return m.Type != "" && m.Type != "agent" || m.Meta.Terminal != nil
	})
}
