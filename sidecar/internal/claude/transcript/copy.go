package transcript

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// ErrEmpty is Copy's error when the copy would hold no history. Claude cannot
// resume such a file; a new conversation takes its place.
var ErrEmpty = errors.New("nothing comes before the first turn")

var errRewritten = errors.New("it was rewritten since it was read; try again")

// Copy writes <newID>.jsonl beside the original, atomically and with its mode,
// and returns its path. Resuming newID gives the first keep turns, with the IDs
// that they have here; keeping all of them is a fork.
//
// Keeping none gives [ErrEmpty], unless the conversation starts with something
// else than a turn, such as a command's work or a summary.
func (t *Transcript) Copy(keep int, newID string) (string, error) {
	path := filepath.Join(filepath.Dir(t.path), newID+".jsonl")
	var err error
	switch {
	case !agent.IsUUID(newID):
		err = fmt.Errorf("%q is not the id of a conversation", newID)
	case keep < 0 || keep > len(t.Turns):
		err = fmt.Errorf("%d turns are asked for, and it has %d", keep, len(t.Turns))
	case t.canCopy(keep) != nil:
		return "", t.canCopy(keep)
	case t.histories[keep].leaf == "":
		err = ErrEmpty
	default:
		err = t.write(path, t.histories[keep], newID)
	}
	if err != nil {
		return "", fmt.Errorf("cannot copy the transcript %s: %w", t.path, err)
	}
	return path, nil
}

func (t *Transcript) write(path string, h history, id string) error {
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	info, err := os.Stat(t.path)
	if err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithStaticPermissions(info.Mode().Perm()))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // It only has work to do after another error.
	if err := t.copy(pending, h, id); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// copy takes all the lines of the history, and not only those of the live branch. The results of
// parallel tool calls are on side branches, where Claude looks for them.
func (t *Transcript) copy(to io.Writer, h history, id string) error {
	out := bufio.NewWriterSize(to, 256<<10)
	var seen prefix
	renamings := t.renamings
	for line, err := range (jsonl.Section{Path: t.path, To: h.size}).Scan() {
		if err != nil {
			return err
		}
		seen.extend(line)
		if len(renamings) > 0 && line.From >= renamings[0].end {
			renamings = renamings[1:]
		}
		rename := func(line []byte) []byte { return line }
		if len(renamings) > 0 {
			rename = renamings[0].apply
		}
		if err := writeAdopted(out, line, id, rename); err != nil {
			return err
		}
	}
	if seen != h.prefix {
		return errRewritten
	}
	// Without the mark, a branch that was abandoned after the leaf would come back.
	if err := json.NewEncoder(out).Encode(leafMark{leafMarkType, h.leaf, true, id}); err != nil {
		return err
	}
	return out.Flush()
}
