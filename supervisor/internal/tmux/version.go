package tmux

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/home"
)

// Oldest is the first version that berth works with.
const Oldest Version = "3.2a"

// A Version is as tmux names it, such as 3.3a, next-3.6 or master.
type Version string

// numbers returns the major and the minor number, and the letter or 0. It returns nil if v has no number of a release.
func (v Version) numbers() []int {
	var major, minor int
	var letter rune
	if read, _ := fmt.Sscanf(strings.TrimPrefix(string(v), "next-"), "%d.%d%c", &major, &minor, &letter); read < 2 {
		return nil
	}
	return []int{major, minor, int(letter)}
}

// Before reports whether the version is known to be older than a release.
func (v Version) Before(release Version) bool {
	return v.numbers() != nil && slices.Compare(v.numbers(), release.numbers()) < 0
}

// TooOld reports whether the version is known to be older than [Oldest].
func (v Version) TooOld() bool { return v.Before(Oldest) }

// Version asks the server's program for its version. The server need not run.
func (s Server) Version(ctx context.Context) (Version, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	output, err := home.Command(ctx, nil, "/", s.Program, "-V").Output()
	if err != nil {
		return "", fmt.Errorf("%s -V: %w", s.Program, err)
	}
	return Version(strings.TrimPrefix(strings.TrimSpace(string(output)), "tmux ")), nil
}

// CheckVersion returns an error only if the server's program is too old.
func (s Server) CheckVersion(ctx context.Context) error {
	if version, _ := s.Version(ctx); version.TooOld() {
		return fmt.Errorf("%s is version %s, and berth needs tmux %s or later", s.Program, version, Oldest)
	}
	return nil
}
