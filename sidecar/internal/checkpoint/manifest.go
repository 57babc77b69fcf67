package checkpoint

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
)

// A kind is the type of what is at a path. The numbers are part of the stored format.
type kind uint8

const (
	absent kind = iota
	file
	symlink
	folder
	// ignored exists but is not copied, and neither is anything below it.
	ignored
	// uncopyable is a file that is too large or unreadable. We can only tell
	// whether it changed.
	uncopyable
)

// A blob names content in the object store.
type blob [sha1.Size]byte

func (b blob) String() string { return hex.EncodeToString(b[:]) }

func (b blob) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

func (b *blob) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(b)) {
		return fmt.Errorf("%q is no object id", text)
	}
	_, err := hex.Decode(b[:], text)
	return err
}

// A state is all that an undo restores of a path.
type state struct {
	Kind kind        `json:"kind"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Size int64       `json:"size,omitempty"`
	Blob blob        `json:"blob,omitzero"`
}

func (s state) hasContent() bool { return s.Kind == file || s.Kind == symlink }

// fileMode returns the mode of a file, or [fs.ModeSymlink] for a link.
func (s state) fileMode() fs.FileMode {
	if s.Kind == symlink {
		return fs.ModeSymlink
	}
	return s.Mode
}

func (s state) restorable() bool { return s.Kind != ignored && s.Kind != uncopyable }

func (s state) isFile() bool { return s.hasContent() || s.Kind == uncopyable }

// An entry is a path's state as a scan found it.
type entry struct {
	state
	// stamp is a hash of the inode's number and times. While it stays the same, so does the content.
	stamp uint64
	// fresh is set if stamp cannot be trusted, because the file could have changed again within the same tick
	// of the file system's clock.
	fresh bool
	// private is set if git ignores the path. changed is the inode's change time in
	// nanoseconds; in an ignored folder, the latest that was found. Neither is saved.
	private bool
	changed int64
}

// A manifest is the working folder at one moment, by relative path.
type manifest map[string]entry

// On disk a manifest is its format and count, then for each entry the fixed
// fields and a path that ends in NUL. JSON would take longer than the scan.
const (
	manifestFormat = 1
	headerSize     = 4 + 4
	fixedSize      = 1 + 4 + 8 + 8 + 1 + sha1.Size
)

// latest returns the last manifest of the whole folder, or nil.
func (p place) latest() manifest {
	m, _ := loadManifest(p.path("latest"))
	return m
}

func (p place) setLatest(m manifest) error {
	// Remove first, since renaming over a file makes ext4 flush the new one at once.
	os.Remove(p.path("latest"))
	return m.save(p.path("latest"))
}

// keepOpening keeps m, which is the latest manifest, until a turn ends.
func (p place) keepOpening(id string, m manifest) error {
	if os.Link(p.path("latest"), p.path("open", id)) == nil {
		return nil
	}
	return m.save(p.path("open", id))
}

func (m manifest) save(path string) error {
	order := binary.LittleEndian
	data := make([]byte, 0, headerSize+len(m)*(fixedSize+48))
	data = order.AppendUint32(order.AppendUint32(data, manifestFormat), uint32(len(m)))
	for name, e := range m {
		data = order.AppendUint32(append(data, byte(e.Kind)), uint32(e.Mode))
		data = order.AppendUint64(order.AppendUint64(data, uint64(e.Size)), e.stamp)
		data = append(data, 0)
		if e.fresh {
			data[len(data)-1] = 1
		}
		data = append(append(append(data, e.Blob[:]...), name...), 0)
	}
	return replaceFile(path, data)
}

func loadManifest(path string) (manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	order := binary.LittleEndian
	damaged := fmt.Errorf("the manifest %s is damaged, or from a newer berth", path)
	if len(data) < headerSize || order.Uint32(data) != manifestFormat {
		return nil, damaged
	}
	count := int(order.Uint32(data[4:]))
	m := make(manifest, min(count, len(data)/fixedSize))
	for data = data[headerSize:]; len(data) > fixedSize; {
		name, rest, ended := bytes.Cut(data[fixedSize:], []byte{0})
		if !ended || len(name) == 0 {
			return nil, damaged
		}
		m[string(name)] = entry{
			state: state{kind(data[0]), fs.FileMode(order.Uint32(data[1:])), int64(order.Uint64(data[5:])),
				blob(data[22:])},
			stamp: order.Uint64(data[13:]), fresh: data[21] != 0,
		}
		data = rest
	}
	if len(m) != count {
		return nil, damaged
	}
	return m, nil
}
