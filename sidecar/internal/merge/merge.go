// Package merge lands the work of a worktree on its base branch, and tells whether a branch has landed.
//
// A merge first works out its result in git's object store, where a refusal has changed nothing. It then commits
// what is pending, brings the worktree to the rebased branch, runs the check there, and fast-forwards the base.
// Until the base has moved, every step is taken back on a failure.
package merge

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/shell"
)

// A Request is a worktree to merge.
type Request struct {
	// ID is made of letters and digits, and lets [Landed] tell what became of this merge.
	ID string
	// Shell is at the worktree's top. git, its hooks and the check run in it.
	Shell shell.Shell
	Base  string
	// Check is a shell command, or "".
	Check  string
	Squash bool
	// Message is for the commit that the merge makes. Without one, a message is made from the Prompts.
	Message string
	Prompts []Prompt
	// Start is the commit at which the branch began, if that is known. Carried is the tree with which the worktree
	// began, if uncommitted changes were copied into it.
	Start, Carried string
}

// A Result is a merge that has landed, or one that has met a setback and changed nothing.
type Result struct {
	Branch string `json:"branch"`
	Base   string `json:"base"`
	// Commit is the base's new tip, and Commits how many it has gained: none if the work had landed before.
	Commit  string `json:"commit,omitempty"`
	Commits int    `json:"commits"`
	// Backup is a ref to the branch as it was, with its uncommitted files.
	Backup  string   `json:"backup,omitempty"`
	Setback *Setback `json:"setback,omitempty"`
}

// mostRounds is how often a merge rebases and checks, while the base keeps moving.
const mostRounds = 5

// errBaseMoved occurs when the base is no longer where the branch was rebased.
var errBaseMoved = errors.New("the base has moved")

// A merger is one merge.
type merger struct {
	intent
	request Request
	// git runs in the worktree, without hooks.
	git git.Git
	// output is for the person, and recent keeps what the present step has added to it.
	output io.Writer
	recent excerpt
	lock   *os.File
	// inherited is the last commit of the branch that is neither the base's nor its own, if there is one.
	inherited string
}

// Run merges a worktree. It tells output of its steps, and passes on what the hooks and the check print.
func Run(ctx context.Context, h home.Home, r Request, output io.Writer) (Result, error) {
	top := r.Shell.Dir
	m := &merger{request: r, output: output, git: git.Find(r.Shell.Environ, top)}
	m.git = m.git.WithoutDeadline().Config("core.logAllRefUpdates=true", "submodule.recurse=false")
	m.intent = intent{Version: intentVersion, ID: r.ID, Environ: gitVariables(r.Shell.Environ)}
	m.file = intentFile(h, top)
	unlock, err := m.takeLocks(ctx, h)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	result, err := m.run(ctx)
	result.Branch, result.Base = m.Branch, r.Base
	if setback, ok := errors.AsType[*Setback](err); ok && ctx.Err() == nil {
		result.Setback, err = setback.quoted(), nil
	}
	return result, err
}

// takeLocks waits for the repository's other merges, and cleans up after any that was killed.
func (m *merger) takeLocks(ctx context.Context, h home.Home) (unlock func(), err error) {
	m.Worktree, err = openCheckout(ctx, m.git, m.request.Shell.Dir)
	if err == nil {
		m.Repository, err = m.git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	}
	if err == nil {
		err = os.MkdirAll(intentsIn(h), 0o700)
	}
	if err != nil {
		return nil, err
	}
	path := filepath.Join(intentsIn(h), fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(m.Repository))))
	queue, err := home.TryLock(path)
	if errors.Is(err, home.ErrLocked) {
		m.say("waiting for another merge in this repository")
		queue, err = home.Lock(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	err = Recover(ctx, h, m.Worktree.Top)
	if err == nil {
		err = recoverIn(ctx, h, m.Repository)
	}
	if err == nil {
		m.lock, err = lockWorktree(ctx, m.Worktree.Top)
	}
	if err != nil {
		return nil, errors.Join(err, queue.Close())
	}
	return func() { _, _ = m.lock.Close(), queue.Close() }, nil
}

func (m *merger) say(format string, args ...any) {
	Say(m.output, format, args...)
}

// Say writes a line for the person, without the characters that a terminal would act on.
func Say(output io.Writer, format string, args ...any) {
	fmt.Fprintln(output, "berth: "+strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprintf(format, args...)))
}

func (m *merger) run(ctx context.Context) (Result, error) {
	p, err := m.plan(ctx)
	if errors.Is(err, errLanded) {
		tip, err := m.baseTip(ctx)
		return Result{Commit: tip}, err
	}
	if err == nil {
		err = m.borrowHooks(ctx)
	}
	if err == nil {
		err = m.begin(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	work, err := m.steps(ctx, p)
	ctx = context.WithoutCancel(ctx)
	landing := m.Landing
	landed, unconcluded := m.conclude(ctx, m.git)
	if unconcluded != nil {
		return Result{}, fmt.Errorf("cannot clean up after the merge: %w; mend that, and merge again; "+
			"the work is also in %s", unconcluded, m.Backup)
	}
	if !landed {
		return Result{}, err
	}
	m.afterLanding(ctx, landing, work)
	commits := countCommits(ctx, m.git, landing.From, landing.To)
	return Result{Commit: landing.To, Commits: commits, Backup: m.Backup}, nil
}

// begin writes the intent, before the first change.
func (m *merger) begin(ctx context.Context) (err error) {
	m.Backup, err = nameBackup(ctx, m.git, m.Branch)
	if err == nil {
		err = m.write()
	}
	return err
}

// steps makes the merge's changes. It returns the branch as it has landed.
func (m *merger) steps(ctx context.Context, p plan) (rebased, error) {
	err := m.saveIndex()
	if err == nil {
		err = m.change(ctx, m.git, "update-ref", m.Backup, p.all, "")
	}
	committed := m.Old
	if err == nil && p.commits {
		committed, err = m.commit(ctx, p)
	}
	if err != nil {
		return rebased{}, err
	}
	for tip, round := committed, 1; ; round++ {
		base, work, err := m.rebase(ctx, committed)
		if err == nil {
			err = m.bringWorktree(ctx, tip, work.tip)
		}
		if err == nil {
			tip, err = work.tip, m.check(ctx, work.tip)
		}
		if err == nil {
			err = m.land(ctx, base, work.tip)
		}
		if !errors.Is(err, errBaseMoved) {
			return work, err
		}
		if round == mostRounds {
			return work, fmt.Errorf("%s has moved during each of %d checks; merge when it is quieter",
				m.request.Base, round)
		}
		m.say("%s has moved meanwhile", m.request.Base)
	}
}

// Landed waits for the end of a merge whose caller has lost it. The result has a commit only if that merge has landed.
func Landed(ctx context.Context, h home.Home, r Request) (Result, error) {
	result := Result{Base: r.Base}
	if err := Recover(ctx, h, r.Shell.Dir); err != nil {
		return result, err
	}
	g := git.Find(r.Shell.Environ, r.Shell.Dir)
	log, err := g.Run(ctx, "reflog", "show", "--max-count=100", "--format=%H %gs", heads+r.Base, "--")
	for i, line := range strings.Split(log, "\n") {
		commit, message, _ := strings.Cut(line, " ")
		if branch, found := strings.CutPrefix(message, markOf(r.ID)+": "+landingReason); found {
			result.Branch, result.Commit = branch, commit
			result.Commits = countCommits(ctx, g, fmt.Sprintf("%s@{%d}", r.Base, i+1), commit)
		}
	}
	return result, err
}

// countCommits returns a figure that is only shown, so a failure is no error.
func countCommits(ctx context.Context, g git.Git, from, to string) int {
	listed, _ := g.Run(ctx, "rev-list", "--count", from+".."+to, "--")
	count, _ := strconv.Atoi(listed)
	return count
}
