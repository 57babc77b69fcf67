package move

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/joined"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/records"
)

// A successor is the profile that a handoff or a fork gives the conversation to.
type successor struct {
	*move
	profile string
	lane    launchspec.Lane
	// kind is the profile's. fresh is the pane as it would be with a new conversation of that kind.
	kind  launchspec.Kind
	fresh records.Record
}

// successorOf checks that a profile can take over the pane's conversation.
func (m *move) successorOf(profile string, lane launchspec.Lane, unattended bool) (successor, error) {
	s := successor{move: m, profile: profile, lane: lane}
	if err := m.site.From.CheckProfile(m.record, profile); err != nil {
		return s, err
	}
	s.fresh = m.record.WithAgent(records.Agent{Profile: profile, Lane: lane}, launchspec.Conversation{})
	_, draft, err := launch.Request{Site: m.site, Record: s.fresh}.Draft()
	if err != nil {
		return s, err
	}
	s.kind = draft.Kind
	if !s.kind.IsAgent() {
		return s, api.Errorf(api.Invalid,
			"the profile %s runs no agent, so it cannot go on with a conversation", profile)
	}
	s.fresh.Status.Conversation.Mode, err = s.mode()
	if s.isSameAgent(m.record.Agent()) { // It is another account, or has other settings.
		s.fresh.Args = m.record.Args
	} else if err == nil {
		err = s.checkArgs(unattended || !m.site.From.Caller.IsPerson())
	}
	return s, err
}

// isSameAgent reports whether the profile runs the same program as an agent that the pane has or had.
func (s successor) isSameAgent(other records.Agent) bool {
	twin := s.kind.Traits().Twin
	if twin == nil { // One kind stands for many ACP agents.
		return other.Profile == s.profile && other.Kind == s.kind.Name()
	}
	return other.Kind == s.kind.Name() || other.Kind == twin.Name()
}

// mode keeps plan mode. Any other permission mode is for the new profile to decide.
func (s successor) mode() (launchspec.Mode, error) {
	if !s.record.Status.Conversation.Plans() {
		return launchspec.Mode{}, nil
	}
	mode := s.kind.Traits().PlanMode
	if twin := s.kind.Traits().Twin; twin != nil {
		mode = cmp.Or(mode, twin.Traits().PlanMode)
	}
	if !mode.Plans() {
		return mode, fmt.Errorf("the agent is in plan mode, which berth cannot set for %s; leave plan mode first",
			s.profile)
	}
	return mode, nil
}

// checkArgs deals with the arguments that the present agent was given, which mean nothing to another one.
func (s successor) checkArgs(unattended bool) error {
	kind := s.site.From.KindOf(s.record)
	flag := kind.ParseArgs(s.record.Args).Restriction
	if twin := kind.Traits().Twin; twin != nil {
		flag = cmp.Or(flag, twin.ParseArgs(s.record.Args).Restriction)
	}
	switch {
	case flag != "" && unattended:
		return fmt.Errorf("%s would have no effect on %s, and only you can widen what an agent may do",
			flag, s.profile)
	case flag != "":
		s.warnings = append(s.warnings,
			fmt.Sprintf("%s was given to %s, and has no effect on %s", flag, s.record.Profile, s.profile))
	}
	return nil
}

// resuming returns the pane as it would be with the profile on a conversation that the pane has or had, and
// whether that launch would work. An account cannot open the conversations of another.
func (s successor) resuming(agent records.Agent, c launchspec.Conversation) (records.Record, bool) {
	if !s.isSameAgent(agent) || !c.Saved && c.ForkOf == "" {
		return records.Record{}, false
	}
	if agent.Profile != s.profile {
		agent.Profile, agent.Lane, c.Mode = s.profile, "", launchspec.Mode{}
	}
	agent.Lane, c.Mode = cmp.Or(s.lane, agent.Lane), cmp.Or(s.fresh.Status.Conversation.Mode, c.Mode)
	next := s.record.WithAgent(agent, c)
	return next, s.rehearse(next) == nil
}

// A succession is how the profile goes on.
type succession struct {
	// next is the pane with the profile, and with the conversation that it starts or resumes.
	next records.Record
	// copy, if set, makes the conversation to resume in place of that one, which has gone on or is in use.
	copy func() (launchspec.Conversation, error)
}

// plan chooses the profile's conversation: the present one if it can open that, or else the latest that it has
// had in the pane, or else a new one. beside is set if the pane's present agent keeps running.
func (s successor) plan(beside bool) (succession, error) {
	present := s.record.Status.Conversation
	if next, ok := s.resuming(s.record.Agent(), present); ok && beside {
		return succession{next, s.copyFinishedTurns}, nil
	} else if ok {
		return succession{next: next}, nil
	}
	read, err := s.past.Read(s.record.Status)
	if err != nil {
		return succession{}, err
	}
	for _, damage := range read.Damage {
		if !slices.Contains(s.warnings, damage) { // A handoff plans twice.
			s.warnings = append(s.warnings, damage)
		}
	}
	lineage := s.record.Switching(read.At)
	turns, until := read.Turns, read.At
	if last := len(turns) - 1; beside && last >= 0 && s.isRunning(turns[last]) {
		turns, until = turns[:last], turns[last].At
	}
	if len(turns) > 0 && turns[len(turns)-1].Profile == "" {
		if turns[0].Profile == "" { // Any parts are those of a conversation that the person has left.
			lineage.Earlier = nil
		}
		part := records.Part{Agent: s.record.Agent(), Conversation: present, Until: until}
		lineage.Earlier = lineage.Earlier.With(part)
	}
	for i, part := range slices.Backward(lineage.Earlier) {
		if next, ok := s.resuming(part.Agent, part.Conversation); ok {
			next.Lineage = lineage
			if i == len(lineage.Earlier)-1 { // No other agent has had a turn since.
				next.Lineage.Earlier = lineage.Earlier[:i]
			}
			return s.handBack(next, part.Until, beside)
		}
	}
	next := s.fresh
	next.Lineage = lineage
	return succession{next: next}, s.rehearse(next)
}

// handBack resumes an agent's own conversation, as it was at that time.
func (s successor) handBack(next records.Record, until time.Time, beside bool) (succession, error) {
	alone, c := next, next.Status.Conversation
	alone.Lineage.Earlier = nil
	past, err := s.PastOf(s.ctx, s.site, alone, next.Dir)
	if err != nil {
		return succession{}, err
	}
	own, err := past.Read(joined.AtRest(c))
	if err != nil {
		return succession{}, err
	}
	keep := joined.CountBefore(own.Turns, until)
	runsIt := func(r records.Record) bool { return r.Status.Conversation.ID == c.ID }
	if keep == len(own.Turns) && !beside && !slices.ContainsFunc(s.Panes.Live(), runsIt) {
		return succession{next: next}, nil
	}
	if own.CanRewind(keep) != nil { // A new conversation is told of all the turns.
		fresh := s.fresh
		fresh.Lineage = next.Lineage
		if !fresh.Lineage.Earlier.End().After(until) {
			part := records.Part{Agent: next.Agent(), Conversation: c, Until: until}
			fresh.Lineage.Earlier = fresh.Lineage.Earlier.With(part)
		}
		return succession{next: fresh}, nil
	}
	return succession{next, func() (launchspec.Conversation, error) { return own.Rewind(keep) }}, nil
}

// conversationStep gives the next launch the conversation of a succession, which a step before it has planned.
func conversationStep(planned *succession) step {
	copying := copyConversation(func() (launchspec.Conversation, error) {
		made, err := planned.copy()
		made.Mode = planned.next.Status.Conversation.Mode
		return made, err
	})
	return step{name: copying.name, undo: copying.undo, do: func(m *move) error {
		if planned.copy != nil {
			return copying.do(m)
		}
		m.goOnWith(planned.next.Status.Conversation)
		return nil
	}}
}

// handToProfile replaces the pane's agent. It plans twice, as an undo does: first while the agent runs, so that
// a refusal touches nothing, and again once the agent has written all that it will.
func (m *move) handToProfile(request api.Handoff) error {
	s, err := m.successorOf(request.Profile, request.Lane, request.Unattended)
	if err != nil {
		return err
	}
	m.intent.Agent = new(m.record.Agent())
	var planned succession
	plan := func() (err error) {
		s.fresh = m.record.WithAgent(s.fresh.Agent(), s.fresh.Status.Conversation)
		planned, err = s.plan(false)
		return err
	}
	return m.run(
		prepare("check the agent", m.checkIdle),
		prepare("plan", plan),
		halt(),
		prepare("plan again", plan),
		prepare("describe the launch", func() error {
			m.next = m.relaunchOf(launch.Handoff, planned.next, "handoff from "+m.record.Profile+" to "+s.profile)
			m.next.NeedsBrief = true
			return nil
		}),
		conversationStep(&planned),
		startProgram(),
	)
}

// forkToProfile opens a pane in which another profile goes on from the finished turns.
func (m *move) forkToProfile(profile string, beside Creation) error {
	s, err := m.successorOf(profile, "", false)
	if err != nil {
		return err
	}
	planned, err := s.plan(true)
	if err != nil {
		return err
	}
	m.describeFork(planned.next)
	m.next.Record.Launch.Kind, m.next.NeedsBrief = planned.next.Launch.Kind, true
	m.next.Record.Lineage.Branches[0].Agent = new(m.record.Agent())
	return m.openFork(conversationStep(&planned), beside)
}
