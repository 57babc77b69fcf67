package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Versions is the range of an agent's versions that berth is tested with. It is zero
// for an agent that berth has never run.
type Versions struct{ Oldest, Newest string }

// Only returns the range of one version.
func Only(version string) Versions { return Versions{version, version} }

func (v Versions) String() string {
	if v.Oldest == v.Newest {
		return v.Newest
	}
	return v.Oldest + " to " + v.Newest
}

// Compare returns -1 for a version that is older than the range, 1 for a newer one, and otherwise 0.
func (v Versions) Compare(version string) int {
	numbers := func(version string) (all []int) {
		for part := range strings.SplitSeq(version, ".") {
			number, _ := strconv.Atoi(part)
			all = append(all, number)
		}
		return all
	}
	if slices.Compare(numbers(version), numbers(v.Oldest)) < 0 {
		return -1
	}
	return max(slices.Compare(numbers(version), numbers(v.Newest)), 0)
}

// Untested says that a program's version is outside the range, or is "" if it is not.
func (v Versions) Untested(program, version string) string {
	if version == "" || v.Compare(version) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is version %s, and berth is tested with %s", program, version, v)
}

// VersionIn returns the version in what a program prints for --version, or "".
func VersionIn(output string) string { return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(output) }
