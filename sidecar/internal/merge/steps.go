package merge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// change runs a git that changes something. It inherits the worktree's lock.
func (m *merger) change(ctx context.Context, g git.Git, args ...string) error {
	return g.Stream(ctx, m.lock, nil, args...)
}

// shown returns the writer for the output of the next hook or check.
func (m *merger) shown() io.Writer {
	m.recent = excerpt{}
	return io.MultiWriter(&m.recent, m.output)
}

// commit commits the worktree's files, with the repository's hooks, and returns the branch's new tip.
func (m *merger) commit(ctx context.Context, p plan) (string, error) {
	message, ref := m.message(ctx, p), heads+m.Branch
	subject, _, _ := strings.Cut(message, "\n")
	m.say("committing %q", subject)
	g, err := m.Worktree.lockIndex(m.git, m.ID)
	if err == nil {
		err = m.change(ctx, g, "add", "--all", "--sparse")
	}
	if err == nil && p.parent != m.Old {
		reason := markOf(m.ID) + ": squash"
		err = m.change(context.WithoutCancel(ctx), g, "update-ref", "-m", reason, ref, p.parent, m.Old)
	}
	if err != nil {
		return "", err
	}
	refused := m.commitWithHooks(ctx, g, p.files, message)
	if refused != nil {
		err := m.setAside(context.WithoutCancel(ctx), p.files, "the commit")
		if err != nil || ctx.Err() != nil {
			return "", errors.Join(ctx.Err(), err)
		}
		return "", m.commitError(refused)
	}
	ctx = context.WithoutCancel(ctx)
	tip, err := m.git.Run(ctx, "rev-parse", "--verify", ref)
	if err != nil {
		return "", err
	}
	// A hook may have formatted files and staged them. That lands, or is taken back with the rest.
	formatted, err := changesBetween(ctx, m.git, p.files, tip)
	m.Moves = append(m.Moves, &move{Branch: m.Branch, From: m.Old, To: tip, Writes: formatted, Written: true})
	if err := errors.Join(err, m.write(), m.Worktree.installIndex(m.ID)); err != nil {
		return "", err
	}
	return tip, m.setAside(ctx, tip, "the commit")
}

// setAside brings the worktree's files back to a tree.
func (m *merger) setAside(ctx context.Context, tree, during string) error {
	now, changes, err := m.Worktree.changesSince(ctx, m.git, tree)
	if err != nil {
		return err
	}
	notice, err := m.Worktree.setAside(ctx, m.git, m.Branch, now, changes, during)
	if notice != "" {
		m.say("%s", notice)
	}
	return err
}

// rebase returns the base's tip, and the committed work on top of that. No ref or file has changed yet.
func (m *merger) rebase(ctx context.Context, committed string) (base string, work rebased, err error) {
	base, err = m.baseTip(ctx)
	if err != nil {
		return "", work, err
	}
	known, err := m.findInherited(ctx, base, committed)
	if err != nil {
		return "", work, err
	}
	if !isAncestor(ctx, m.git, known, committed) {
		m.say("rebasing %s on %s", m.Branch, m.request.Base)
		m.sayWhatIsLeftOut(ctx, base)
		if err := m.hook(ctx, m.Worktree.Top, "pre-rebase", "", m.request.Base); err != nil {
			return "", work, err
		}
	}
	r := rebaser{m.git, "--no-gpg-sign", fmt.Sprintf("Merge branch '%s'\n", m.Branch)}
	if signs, _ := m.git.Run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" {
		r.sign = "--gpg-sign"
	}
	work, err = r.rebase(ctx, committed, base, known)
	if found, ok := errors.AsType[*conflict](err); ok {
		err = m.conflictSetback(found, false)
	}
	if err == nil && work.tip == base {
		err = fmt.Errorf("there is nothing to merge: %s has gained the same changes meanwhile", m.request.Base)
	}
	return base, work, err
}

// bringWorktree moves the branch and its files, so that the check sees what would land.
func (m *merger) bringWorktree(ctx context.Context, from, to string) error {
	if from == to {
		return ctx.Err()
	}
	s, err := m.Worktree.survey(ctx, m.git, from, to, nil)
	if err != nil {
		return err
	}
	if len(s.blocked) > 0 {
		return fmt.Errorf("%s would overwrite files in %s that git does not hold: %s; move them away, and merge again",
			m.request.Base, m.Worktree.Top, some(s.blocked))
	}
	atRisk, err := m.atRisk(ctx, from)
	if err != nil {
		return err
	}
	step := &move{Checkout: m.Worktree, Branch: m.Branch, From: from, To: to, Writes: append(atRisk, s.writes...)}
	m.Moves = append(m.Moves, step)
	if err := m.apply(context.WithoutCancel(ctx), step, from, s.ready, "rebase on "+m.request.Base); err != nil {
		return err
	}
	return updateSubmodules(ctx, m.git, m.Worktree, s.writes)
}

// apply carries out a move that the intent has. Its branch moves after its files, and only from where it was.
// The checkout's files are as the commit present has them, once the changes in staged are in its index.
func (m *merger) apply(ctx context.Context, step *move, present string, staged []change, reason string) (err error) {
	if err := m.write(); err != nil {
		return err
	}
	g, c := m.git.WithHooks(), step.Checkout
	if c.Top != "" {
		g, err = c.lockIndex(g, m.ID)
		if err == nil {
			err = stage(ctx, g, staged) // git leaves a file alone whose index entry is the new one.
		}
		if err == nil {
			_ = m.change(ctx, g, "update-index", "-q", "--refresh") // It fails for any file that is edited.
			checkOut := func() error { return m.change(ctx, g, "read-tree", "-m", "-u", present, step.To) }
			err = keepingFiles(ctx, g, checkOut)
		}
		if err != nil {
			return err
		}
		step.Written = true
		if err := m.write(); err != nil {
			return err
		}
	}
	err = m.change(ctx, g, "update-ref", "-m", markOf(m.ID)+": "+reason, heads+step.Branch, step.To, step.From)
	if err != nil || c.Top == "" {
		return err
	}
	return c.installIndex(m.ID)
}

// check runs the project's check on the worktree, which is at tip.
func (m *merger) check(ctx context.Context, tip string) error {
	if m.request.Check == "" {
		return ctx.Err()
	}
	before, err := m.Worktree.snapshot(ctx, m.git)
	if err != nil {
		return err
	}
	m.say("checking: %s", m.request.Check)
	code, failed := m.request.Shell.Script(ctx, m.request.Check, m.shown())
	ctx = context.WithoutCancel(ctx)
	if at, _ := m.git.Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"); at != tip+"\n"+heads+m.Branch {
		return fmt.Errorf("the worktree's branch was changed during the check, so nothing has landed; "+
			"merge again; the work as it was is in %s", m.Backup)
	}
	if err := errors.Join(failed, m.setAside(ctx, before, "the check")); err != nil {
		return err
	}
	if code != 0 {
		return m.checkSetback(code)
	}
	// The check may have staged what it wrote.
	if _, staged := m.git.Run(ctx, "diff-index", "--cached", "--quiet", tip, "--"); staged != nil {
		return m.change(ctx, m.git, "read-tree", "--reset", tip)
	}
	return nil
}

// land fast-forwards the base. Once it has begun, it is not interrupted.
func (m *merger) land(ctx context.Context, base, tip string) error {
	if now, err := m.baseTip(ctx); err != nil {
		return err
	} else if now != base {
		return errBaseMoved
	}
	c, s, err := m.surveyBase(ctx, base, tip)
	if err != nil || ctx.Err() != nil {
		return errors.Join(ctx.Err(), err)
	}
	ctx = context.WithoutCancel(ctx)
	present, backup := base, ""
	if len(s.carried) > 0 {
		present, backup, err = m.backUpCarried(ctx, base, s)
		if err != nil {
			return err
		}
	}
	m.Landing = &move{Checkout: c, Branch: m.request.Base, From: base, To: tip, Writes: s.writes}
	err = m.apply(ctx, m.Landing, present, slices.Concat(s.carried, s.ready), landingReason+m.Branch)
	if err == nil && backup != "" {
		m.say("the uncommitted changes that %s began with have landed with it: %s; as they were, they are in %s",
			m.Branch, some(pathsOf(s.carried)), backup)
	}
	if now, _ := m.baseTip(ctx); err != nil && now != base && !isAncestor(ctx, m.git, tip, now) {
		if _, err := m.endLanding(ctx, m.git); err != nil {
			return err
		}
		return errBaseMoved
	}
	return err
}

// afterLanding runs the hooks that cannot refuse anything.
func (m *merger) afterLanding(ctx context.Context, landing *move, work rebased) {
	_, err := m.git.Run(ctx, "update-ref", "-m", markOf(m.ID)+landedSuffix, "HEAD", landing.To, landing.To)
	if work.rewritten != "" {
		err = errors.Join(err, m.hook(ctx, m.Worktree.Top, "post-rewrite", work.rewritten, "rebase"))
	}
	if top := landing.Checkout.Top; top != "" {
		err = errors.Join(err, m.hook(ctx, top, "post-merge", "", "0"))
	}
	if err != nil {
		m.say("warning: %v", err)
	}
	if slices.ContainsFunc(landing.Writes, func(c change) bool { return c.New.isSubmodule() }) {
		m.say(`a submodule has changed; run "git submodule update --init" in %s`, landing.Checkout.Top)
	}
}
