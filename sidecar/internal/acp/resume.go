package acp

import (
	"context"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/wait"
)

var errCannotLoad = errors.New(`this agent cannot load a conversation over ACP; "berth run PROFILE" starts a new one`)

// reopen goes on with a saved conversation. Some agents answer a request for one that they have lost with an empty
// one. So berth skips the replay only if the agent's list has the conversation, and berth's own has its turns.
// With a twin it never does, because the replay shows that the agent could read its transcript.
func (o *opener) reopen(id sdk.SessionId) error {
	can := o.can.SessionCapabilities
	var listed, missing bool
	if can.List != nil && o.twin == nil {
		info, err := o.findListed(context.Background(), o.conn, id)
		listed, missing = orZero(info).SessionId == id, info == nil && err == nil
		if info != nil && !listed { // OpenClaw forgets after a while which key an id stands for.
			_ = o.meta.Set("sessionKey", info.SessionId) // A string is always JSON.
		}
	}
	lost := fmt.Errorf(`the agent has no conversation %s; "/%s" in a new pane of it lists those that it has`,
		id, listCommand)
	switch {
	case !o.can.LoadSession && can.Resume == nil:
		return errCannotLoad
	case !o.can.LoadSession && missing:
		return lost
	case !o.can.LoadSession:
		return o.load(sdk.AgentMethodSessionResume, id)
	case can.Resume != nil && listed && !o.recorder.unlisted:
		if o.load(sdk.AgentMethodSessionResume, id) == nil {
			return nil
		}
	}
	// A list may leave out what the agent can still load, or have it under another id.
	err := o.load(sdk.AgentMethodSessionLoad, id)
	switch {
	case missing && err == nil && !wait.Within(replayTimeout, o.replaySeen):
		return lost
	case missing && err != nil && !needsSignIn(err):
		return fmt.Errorf("%w (%w)", lost, err)
	case err != nil:
		return err
	}
	return o.confirmHistory()
}

// load opens a conversation with session/load, which replays it, or with session/resume.
func (o *opener) load(method string, id sdk.SessionId) error {
	request := sdk.LoadSessionRequest{Meta: o.meta, SessionId: id, Cwd: o.Dir}
	response, err := o.askWithServers(method, &request, &request.McpServers)
	if err != nil {
		return refused{"the agent cannot load conversation " + string(id), err}
	}
	if response.Modes != nil || response.Models != nil || response.ConfigOptions != nil {
		o.offered = response.offer
	}
	return nil
}
