package hosts

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/berth/berth/sidecar/home"
)

// This file finds the berth for a host's platform.

const ownPlatform = runtime.GOOS + "/" + runtime.GOARCH

// largestArchive bounds what an archive unpacks to. A release is a tenth of that.
const largestArchive = 256 << 20

// platformOf spells the output of "uname -sm" as Go does.
func platformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	names := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv6l": "arm", "armv7l": "arm", "i686": "386"}
	return system + "/" + cmp.Or(names[machine], machine)
}

// dashed spells a platform as the name of an archive does.
func dashed(platform string) string { return strings.ReplaceAll(platform, "/", "-") }

// platformDir holds the binary that was last imported for a platform, under the name of its version.
func platformDir(h home.Home, platform string) string {
	return h.Path("platforms", url.PathEscape(dashed(platform)))
}

// binaryFor opens the berth to run on a host. An imported one comes before this machine's own, which may be linked
// to a C library that the host lacks.
func (t Target) binaryFor(ctx context.Context, h home.Home, platform string) (*os.File, error) {
	if t.Imported != "" && t.Imported != platform {
		return nil, fmt.Errorf("it is %s, and the archive is for %s; %s", platform, t.Imported,
			t.howToSupply(platform))
	}
	if rest, ok := strings.CutPrefix(t.Binary, "~/"); ok {
		t.Binary = filepath.Join(t.Environ.Get("HOME"), rest)
	}
	if t.Binary != "" {
		return os.Open(t.Binary)
	}
	dir := platformDir(h, platform)
	if names := home.Names(dir); len(names) > 0 {
		version, err := versionOf(ctx, t.Build)
		if err != nil {
			return nil, err
		}
		if imported, err := os.Open(filepath.Join(dir, url.PathEscape(version))); err == nil {
			return imported, nil
		}
		if platform != ownPlatform {
			kept, _ := url.PathUnescape(names[0])
			return nil, fmt.Errorf(`it is %s, for which you gave berth %s, and this is now berth %s; run "berth host `+
				`install %s --from berth-%[3]s-%[5]s.tar.gz" with the new archive, which "make dist PLATFORMS=%[5]s" `+
				`builds in a checkout; its agents continue meanwhile`,
				platform, kept, version, t.Name, dashed(platform))
		}
	}
	if platform != ownPlatform {
		return nil, fmt.Errorf("it is %s, and this berth is for %s; %s", platform, ownPlatform,
			t.howToSupply(platform))
	}
	return os.Open(t.Build)
}

// versionOf asks a build, because a relay outlives upgrades and may be of another version itself.
func versionOf(ctx context.Context, build string) (string, error) {
	output, err := home.Command(ctx, nil, "/", build, "--version").Output()
	words := strings.Fields(string(output))
	if err != nil || len(words) < 2 {
		return "", fmt.Errorf("%s does not tell its version: %w", build, cmp.Or(err, io.ErrUnexpectedEOF))
	}
	return words[1], nil
}

func (t Target) howToSupply(platform string) string {
	if t.Binary != "" {
		return fmt.Sprintf("hosts.%s.binary must name a build of this version for %s", t.Name, platform)
	}
	return fmt.Sprintf(`run "berth host install %s --from berth-VERSION-%[2]s.tar.gz" with the archive of this `+
		`version, which "make dist PLATFORMS=%[2]s" builds in a checkout`, t.Name, dashed(platform))
}

// archivedBinary matches the binary's path in an archive from packaging/dist.
var archivedBinary = regexp.MustCompile(`^(?:\./)?berth-([^/]+)-([a-z0-9]+)-([a-z0-9]+)/bin/berth$`)

// Import keeps the binary of a release archive, which must be of that version, for all hosts of its platform. It
// returns that platform and where the binary is kept.
func Import(h home.Home, archive, version string) (platform, path string, err error) {
	file, err := os.Open(archive)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	found, err := readRelease(file)
	if err != nil {
		return "", "", fmt.Errorf(`%s is not a whole archive of berth (%w); give a berth-VERSION-OS-ARCH.tar.gz `+
			`from "make dist"`, archive, err)
	}
	if found.version != version {
		return "", "", fmt.Errorf(`%s has berth %s, and this is berth %s; run "make dist" in a checkout of this `+
			`version, or install %[2]s here too`, archive, found.version, version)
	}
	dir, name := platformDir(h, found.platform), url.PathEscape(version)
	path = filepath.Join(dir, name)
	if err := errors.Join(h.Create(), home.WriteFile(path, found.binary, 0o600)); err != nil {
		return "", "", err
	}
	for _, other := range home.Names(dir) {
		if other != name {
			_ = os.Remove(filepath.Join(dir, other)) // It only takes up room.
		}
	}
	return found.platform, path, nil
}

// A release is what a host needs of an archive.
type release struct {
	version, platform string
	binary            []byte
}

func readRelease(archive io.Reader) (found release, err error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return found, err
	}
	limited := &io.LimitedReader{R: unzipped, N: largestArchive}
	for files := tar.NewReader(limited); err == nil; {
		var header *tar.Header
		header, err = files.Next()
		if err != nil {
			break
		}
		if parts := archivedBinary.FindStringSubmatch(header.Name); parts != nil {
			found.version, found.platform = parts[1], parts[2]+"/"+parts[3]
			found.binary, err = io.ReadAll(io.LimitReader(files, largestArchive))
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, limited) // gzip checks its CRC only at the very end.
	}
	switch {
	case limited.N == 0:
		return found, fmt.Errorf("it unpacks to over %d MiB", largestArchive>>20)
	case err == nil && len(found.binary) == 0:
		return found, errors.New("it has no bin/berth")
	}
	return found, err
}
