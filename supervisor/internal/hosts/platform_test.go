package hosts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
)

func archiveOf(names ...string) []byte {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipper)
	for _, name := range names {
		_ = files.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))})
		_, _ = files.Write([]byte(name))
	}
	_, _ = files.Close(), zipper.Close()
	return archive.Bytes()
}

func TestOnlyAWholeArchiveIsTaken(t *testing.T) {
	const folder = "berth-v1.0.1-0.2026-abc+dirty-linux-arm64/"
	// The tar of macOS adds a "._" file for each file with extended attributes.
	whole := archiveOf(folder+"bin/berth", folder+"bin/._berth", folder+"share/berth/README.md")
	found, err := readRelease(bytes.NewReader(whole))
	if err != nil || found.version != "v1.0.1-0.2026-abc+dirty" || found.platform != "linux/arm64" ||
		string(found.binary) != folder+"bin/berth" {
		t.Errorf("got %q, %v", found, err)
	}

	damaged := bytes.Clone(whole)
	damaged[len(damaged)-6]++
	for want, archive := range map[string][]byte{
		"invalid header":   []byte("\x7fELF and so on"),
		"unexpected EOF":   whole[:len(whole)-4],
		"invalid checksum": damaged,
		"no bin/berth":     archiveOf("other/bin/berth"),
	} {
		if _, err := readRelease(bytes.NewReader(archive)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
