package checkpoint

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An ignored folder may be huge, so a scan samples a limited number of entries in each, and in all together.
const (
	samplesPerFolder = 300
	samplesPerScan   = 3000
)

// describe returns the entry for a stat result, without its blob.
func describe(stat *unix.Stat_t, now time.Time) entry {
	mode := fs.FileMode(stat.Mode) & fs.ModePerm
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if stat.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= special
		}
	}
	const odd = 0x9e3779b97f4a7c15
	stamp := (stat.Ino*odd+uint64(stat.Mtim.Nano()))*odd + uint64(stat.Ctim.Nano())
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	fresh := now.Sub(time.Unix(stat.Ctim.Unix())) < tick
	e := entry{stamp: stamp, fresh: fresh, changed: stat.Ctim.Nano()}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.state = state{Kind: file, Mode: mode, Size: stat.Size}
	case unix.S_IFLNK:
		e.state = state{Kind: symlink, Size: stat.Size}
	case unix.S_IFDIR:
		e = entry{state: state{Kind: folder, Mode: mode}, changed: e.changed}
	default:
		e = entry{state: state{Kind: ignored}}
	}
	return e
}

// hasContentOf reports whether the entry is sure to have the content that it had before.
func (e entry) hasContentOf(was entry) bool {
	return !was.fresh && was.stamp == e.stamp && was.Kind == e.Kind && was.Size == e.Size
}

// uncopied returns the entry of a path that is not copied. It has the time of the
// last change, so that an undo can at least name what it cannot take back.
func (sc *scanner) uncopied(s scannedEntry) entry {
	e := entry{state: state{Kind: ignored, Size: s.Size}, private: true, changed: s.changed}
	if s.Kind != folder {
		return e
	}
	e.Mode = fs.ModeDir
	// The upper levels come first, where a database or a build's output tends to be.
	left := samplesPerFolder
	for queue := []string{sc.work + s.path}; len(queue) > 0 && left > 0; queue = queue[1:] {
		for _, name := range firstNames(queue[0], left) {
			if sc.sampled.Add(1) > samplesPerScan {
				return e
			}
			left--
			var stat unix.Stat_t
			if unix.Lstat(queue[0]+"/"+name, &stat) != nil {
				continue
			}
			e.changed = max(e.changed, stat.Ctim.Nano())
			if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
				queue = append(queue, queue[0]+"/"+name)
			}
		}
	}
	return e
}

func firstNames(dir string, most int) []string {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(most)
	return names
}
