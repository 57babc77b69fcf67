package checkpoint

import (
	"slices"
	"strings"
)

// Ignore rules are matched here and not by git, because an undo must know what
// was ignored as well as what was not, and git would walk the folder once for
// each answer, on top of our own walk.

// A rule is one line of an ignore file.
type rule struct {
	// base is the folder that the rule starts from, with its final slash.
	base string
	// segments match the path below base, if the rule is anchored.
	segments []string
	// name matches the last segment at any depth, if it is not.
	name string
	// last is the byte that a match must end in, or 0. Most rules are a plain
	// name or an extension, and fail on it.
	last byte

	negated, foldersOnly bool
}

// rules are in rising order of precedence.
type rules []rule

// with returns the rules followed by those of an ignore file that applies in base.
func (rs rules) with(base, text string) rules {
	rs = slices.Clip(rs)
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		r := rule{base: base}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.foldersOnly = strings.CutSuffix(line, "/")
		if n := len(line); n > 0 && !strings.ContainsAny(line[n-1:], "*?]") {
			r.last = line[n-1]
		}
		if strings.Contains(line, "/") {
			r.segments = segments(strings.TrimPrefix(line, "/"))
		} else {
			r.name = line
		}
		rs = append(rs, r)
	}
	return rs
}

// segments splits a pattern at its slashes, but not at one in a set, as in [^/].
func segments(pattern string) []string {
	for rest := pattern; rest != ""; rest, _ = matchByte(rest, 0) {
		if after, ok := strings.CutPrefix(strings.TrimPrefix(rest, `\`), "/"); ok {
			return append([]string{pattern[:len(pattern)-len(rest)]}, segments(after)...)
		}
	}
	return []string{pattern}
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	end := 0
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' {
			i++
		} else if line[i] == ' ' {
			continue
		}
		end = min(i+1, len(line))
	}
	return line[:end]
}

// ignore reports whether the rules ignore path, which lies below every base.
func (rs rules) ignore(path string, isFolder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(rs) - 1; i >= 0; i-- {
		r := &rs[i]
		if r.foldersOnly && !isFolder || r.last != 0 && r.last != name[len(name)-1] {
			continue
		}
		if r.segments == nil && matchName(r.name, name) ||
			r.segments != nil && matchPath(r.segments, path[len(r.base):]) {
			return !r.negated
		}
	}
	return false
}

func matchPath(segments []string, path string) bool {
	if len(segments) == 0 || path == "" {
		return len(segments) == 0 && path == ""
	}
	name, rest, _ := strings.Cut(path, "/")
	if first := segments[0]; len(first) > 1 && strings.Trim(first, "*") == "" {
		return len(segments) == 1 || matchPath(segments[1:], path) || matchPath(segments, rest)
	}
	return matchName(segments[0], name) && matchPath(segments[1:], rest)
}

// matchName matches one segment, byte by byte as git does.
func matchName(pattern, name string) bool {
	var afterStar, retry string
	for name != "" {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			afterStar, retry = pattern, name
		} else if rest, ok := matchByte(pattern, name[0]); ok {
			pattern, name = rest, name[1:]
		} else if retry != "" {
			retry = retry[1:]
			pattern, name = afterStar, retry
		} else {
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

// matchByte matches the pattern's first element, and returns what follows it.
func matchByte(pattern string, c byte) (rest string, ok bool) {
	switch {
	case pattern == "" || pattern == `\`:
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchSet(pattern[1:], c)
	}
	want, rest := literal(pattern)
	return rest, want == c
}

func literal(pattern string) (c byte, rest string) {
	if pattern[0] == '\\' && len(pattern) > 1 {
		pattern = pattern[1:]
	}
	return pattern[0], pattern[1:]
}

// matchSet matches what follows an opening bracket.
func matchSet(set string, c byte) (rest string, ok bool) {
	negated := strings.HasPrefix(set, "!") || strings.HasPrefix(set, "^")
	if negated {
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], ok != negated
		}
		if class, after, closed := strings.Cut(set, ":]"); closed && strings.HasPrefix(class, "[:") {
			for ranges := classRanges(class[2:]); ranges != ""; ranges = ranges[2:] {
				ok = ok || ranges[0] <= c && c <= ranges[1]
			}
			set = after
			continue
		}
		var low, high byte
		low, set = literal(set)
		if len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = literal(set[1:])
		}
		ok = ok || c == low || low <= c && c <= high
	}
	return "", false
}

// classRanges returns a POSIX class as pairs of first and last bytes.
func classRanges(class string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[class]
}
