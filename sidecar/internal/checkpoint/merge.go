package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// takeOut returns a path's state without one earlier step, and reports whether
// the changes since then leave room for that.
func (s *Store) takeOut(ctx context.Context, is state, st step) (state, bool, error) {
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
	g, err := s.objects()
	if err != nil {
		return nil, false, err
	}
	scratch, err := os.MkdirTemp(s.place().dir, ".merge")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(scratch)
	versions := []edit{{Path: "ours", After: ours}, {Path: "base", After: base}, {Path: "theirs", After: theirs}}
	err = eachContent(ctx, g, versions, func(e edit, content []byte) error {
		return os.WriteFile(filepath.Join(scratch, string(e.Path)), content, 0o600)
	})
	if err != nil {
		return nil, false, err
	}
	var merged bytes.Buffer
	err = g.In(scratch).Stream(ctx, nil, &merged, "merge-file", "--stdout", "ours", "base", "theirs")
	if _, refused := errors.AsType[*exec.ExitError](err); refused { // They conflict, or are not text.
		return nil, false, nil
	}
	return merged.Bytes(), err == nil, err
}
