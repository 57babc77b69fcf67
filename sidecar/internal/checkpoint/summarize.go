package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// Left is something that the agent changed, and that an undo cannot take back.
type Left struct {
	// Path is relative to the working folder, or absolute if it is outside. It is empty for changes whose paths
	// berth does not know.
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

const ignoredFolder = "is a folder that git ignores"

func (l Left) String() string {
	if l.Path == "" {
		return l.Reason
	}
	return l.Path + ", which " + l.Reason
}

// summarize works out, at the end of a turn, what the agent did and what others did.
func (o *observer) summarize(ctx context.Context, done *activity, r *record) error {
	names := slices.Sorted(maps.Keys(o.steps))
	for _, name := range names {
		done.attribute(o.steps[name])
	}
	for _, name := range names {
		o.attributeFolders(name)
	}
	var others []edit
	byOthers := func(st step) bool { return st.by == nil && st.before.Kind != ignored && st.after.Kind != ignored }
	for _, name := range names {
		steps := o.steps[name]
		if slices.ContainsFunc(steps, byOthers) {
			last := steps[len(steps)-1]
			others = append(others, edit{Path: filename(name), Before: steps[0].before, After: last.after})
		}
		first := slices.IndexFunc(steps, func(st step) bool { return st.by != nil })
		if first < 0 {
			continue
		}
		steps = steps[first:]
		if steps[0].before.Kind == ignored && steps[0].by.end.Created && !filepath.IsAbs(name) {
			steps[0].before = state{}
		}
		if slices.ContainsFunc(steps, func(st step) bool { return !st.copied() }) {
			r.Left = append(r.Left, o.left(name, steps)...)
			continue
		}
		e, err := o.withoutAgent(ctx, name, steps)
		if err != nil {
			return err
		}
		if e.Before != e.After {
			e.Private = o.private[name] || o.bounds().onlyNamedFiles && o.gitIgnores(ctx, name)
			e.Unsure = o.unsure[name] && first == 0
			r.Edits = append(r.Edits, e)
		}
	}
	for _, change := range changes(others) {
		r.Others = append(r.Others, filename(change.Path))
	}
	r.Others = slices.Compact(r.Others)
	r.Left = append(r.Left, o.unseen(done)...)
	o.noteIgnoredFolders(done, r)
	return nil
}

// attributeFolders attributes to a call the folders that appeared together with a file that it made.
func (o *observer) attributeFolders(name string) {
	for _, st := range o.steps[name] {
		if st.by == nil || st.before.Kind != absent || filepath.IsAbs(name) {
			continue
		}
		for parent := range parents(name) {
			for i, made := range o.steps[parent] {
				if made.by == nil && made.before.Kind == absent && made.seen.Equal(st.seen) {
					o.steps[parent][i].by = st.by
				}
			}
		}
	}
}

// left says why a path that the agent changed has to stay as it is.
func (o *observer) left(name string, steps []step) []Left {
	before, after := steps[0].before, steps[len(steps)-1].after
	if before.Kind == absent && after.Kind == absent {
		return nil
	}
	uncopied := steps[slices.IndexFunc(steps, func(st step) bool { return !st.copied() })]
	side := uncopied.before
	if o.whyUncopyable(side) == "" {
		side = uncopied.after
	}
	reason := o.whyUncopyable(side)
	switch whose := o.bounds().owner(fspath.From(o.place().work, name)); {
	case whose != "":
		reason = "is part of " + whose
	case slices.Contains(strings.Split(name, "/"), ".git"):
		reason = "is part of git's own state"
	case filepath.IsAbs(name):
		reason = "lies outside the working folder"
	case side.Kind != ignored:
	case side.Mode&fs.ModeDir != 0:
		name, reason = name+"/", ignoredFolder
	case side.Size > o.limits.ignoredFileBytes:
		reason = fmt.Sprintf("is ignored by git, and larger than %s", mebibytes(o.limits.ignoredFileBytes))
	case o.unsure[name]:
		reason = "changed just as the turn was reported, so berth has no earlier copy"
	case o.isPinned(name):
		reason = "was changed before the agent reported the tool call, so berth has no earlier copy"
	case o.private[name]:
		reason = "is ignored by git, and berth has no earlier copy"
	}
	return []Left{{strings.ToValidUTF8(name, "\uFFFD"), reason}}
}

// unseen names the calls whose changes berth cannot know.
func (o *observer) unseen(done *activity) (left []Left) {
	for _, c := range done.runs {
		var l Left
		switch {
		case c.Writes != toolcall.Anywhere:
		case o.bounds().onlyNamedFiles:
			l.Reason = fmt.Sprintf("whatever %q changed: "+
				"in a home folder, berth follows only the files that a tool names", c.Label())
		case c.Background, c.Subagent && c.unfinished:
			l.Reason = fmt.Sprintf("whatever %q changed while it went on in the background", c.Label())
		}
		if l.Reason != "" && !slices.Contains(left, l) {
			left = append(left, l)
		}
	}
	return left
}

func (o *observer) gitIgnores(ctx context.Context, name string) bool {
	path := filepath.Join(o.place().work, name)
	dir := filepath.Dir(path)
	for _, err := os.Stat(dir); err != nil && dir != "/"; _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	_, err := git.Find(o.environ, dir).Run(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil
}

// withoutAgent reverts the agent's steps in a path's history, the last first, and keeps the steps of others.
// The first step is the agent's.
func (o *observer) withoutAgent(ctx context.Context, name string, steps []step) (edit, error) {
	end := steps[len(steps)-1].after
	e := edit{Path: filename(name), Before: end, After: end, Named: true}
	var unmerged conflict
	merged := true
	for i, st := range slices.Backward(steps) {
		if st.by == nil {
			if i < len(steps)-1 && steps[i+1].by != nil && st.after.hasContent() {
				unmerged.Skipped = append(unmerged.Skipped, st.after)
			}
			continue
		}
		if e.Call == "" {
			e.Call, unmerged.Made = st.by.labelFor(st), st.after
		}
		e.Named = e.Named && st.by.namesPath(st)
		if merged {
			var err error
			e.Before, merged, err = o.revertStep(ctx, e.Before, st)
			if err != nil {
				return e, err
			}
		}
	}
	if !merged {
		unmerged.Exchanged = exchanged(steps)
		e.Before, e.Conflict = steps[0].before, &unmerged
	}
	if e.Before == steps[0].before && e.Before.hasContent() {
		e.Since = steps[0].beforeSince
	}
	return e, nil
}

// exchanged returns the versions at which a path passed between the agent and somebody else, before the agent's last
// steps. The first step is the agent's.
func exchanged(steps []step) (versions []state) {
	for i, next := range steps[1:] {
		if (steps[i].by == nil) != (next.by == nil) {
			versions = append(versions, steps[i].after)
		}
	}
	return versions[:len(versions)-len(versions)%2]
}

// labelFor returns the label to show for a step that is attributed to the call.
func (c *toolRun) labelFor(st step) string {
	if c.namesPath(st) || c.made(st) {
		return c.Label()
	}
	return "the agent's hooks, with " + c.Label()
}

// revertStep returns a path's state without one earlier step. It reports false if the changes since then
// conflict with that.
func (s *Store) revertStep(ctx context.Context, is state, st step) (state, bool, error) {
	switch {
	case is == st.after, is == st.before, is.Kind == folder && st.after.Kind == folder:
		return st.before, true, nil
	case is.Kind != file || st.before.Kind != file || st.after.Kind != file:
		return is, false, nil
	}
	without := is
	if is.Mode == st.after.Mode {
		without.Mode = st.before.Mode
	}
	switch st.after.Blob {
	case st.before.Blob:
		return without, true, nil
	case is.Blob:
		without.Blob, without.Size = st.before.Blob, st.before.Size
		return without, true, nil
	}
	content, clean, err := s.merge(ctx, is, st.after, st.before)
	if err != nil || !clean {
		return is, false, err
	}
	without.Blob, without.Size = blobOf(content), int64(len(content))
	return without, true, s.place().writeLoose(content)
}

// merge applies the change from base to theirs to the content of ours.
func (s *Store) merge(ctx context.Context, ours, base, theirs state) (content []byte, clean bool, err error) {
	scratch, err := os.MkdirTemp(s.place().dir, ".merge")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(scratch)
	versions := []edit{{Path: "ours", After: ours}, {Path: "base", After: base}, {Path: "theirs", After: theirs}}
	err = s.eachContent(ctx, versions, func(e edit, content []byte) error {
		return os.WriteFile(filepath.Join(scratch, string(e.Path)), content, 0o600)
	})
	if err != nil {
		return nil, false, err
	}
	var merged bytes.Buffer
	err = s.objects().In(scratch).Stream(ctx, nil, &merged, "merge-file", "--stdout", "ours", "base", "theirs")
	if _, refused := errors.AsType[*exec.ExitError](err); refused { // They conflict, or are not text.
		return nil, false, nil
	}
	return merged.Bytes(), err == nil, err
}
