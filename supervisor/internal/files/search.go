package files

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"time"

	"github.com/berth/berth/supervisor/api"
)

const (
	searchPatience = 10 * time.Second
	// longestMatch is how many bytes of a line a match shows.
	longestMatch = 200
)

type search struct {
	place
	pattern *regexp.Regexp
	limit   int
	found   api.FileMatches
}

func compile(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, api.Errorf(api.Invalid, "%v", err)
	}
	return compiled, nil
}

func (p place) search(ctx context.Context, request Request) (api.FileMatches, error) {
	pattern, err := compile(request.Pattern)
	if err != nil {
		return api.FileMatches{}, err
	}
	s := search{p, pattern, request.Limit, api.FileMatches{}}
	bounded, cancel := context.WithTimeout(ctx, searchPatience)
	defer cancel()
	if err = s.file(bounded, "."); errors.Is(err, errFolder) {
		err = s.folder(bounded, ".")
	}
	if bounded.Err() != nil {
		s.found.Cut, err = true, ctx.Err()
	}
	return s.found, err
}

// folder follows no link, and leaves out what git keeps for itself.
func (s *search) folder(ctx context.Context, name string) error {
	entries, cut, err := s.entries(filepath.Join(s.name, name))
	for _, entry := range entries {
		var err error
		switch name := filepath.Join(name, entry.Name()); {
		case s.found.Cut || ctx.Err() != nil:
			return nil
		case entry.Name() == ".git":
		case entry.IsDir():
			err = s.folder(ctx, name)
		case entry.Type().IsRegular():
			err = s.file(ctx, name)
		}
		if err != nil {
			s.found.Skipped++
		}
	}
	s.found.Cut = s.found.Cut || cut
	return err
}

func (s *search) file(ctx context.Context, name string) error {
	content, _, err := readFile(ctx, s.root, filepath.Join(s.name, name), s.MaxSize)
	if err != nil {
		return err
	}
	if isBinary(content) {
		s.found.Skipped++
		return nil
	}
	if prefix, _ := s.pattern.LiteralPrefix(); !bytes.Contains(content, []byte(prefix)) {
		return nil
	}
	number := 0
	for line := range bytes.Lines(content) {
		number++
		line = bytes.TrimRight(line, "\r\n")
		switch at := s.pattern.FindIndex(line); {
		case ctx.Err() != nil:
			return nil
		case at == nil:
		case len(s.found.Matches) == s.limit:
			s.found.Cut = true
			return nil
		default:
			s.found.Matches = append(s.found.Matches, api.FileMatch{Path: name, Line: number, Text: excerpt(line, at[0])})
		}
	}
	return nil
}

// excerpt returns a line, or of a long one the part around an offset.
func excerpt(line []byte, at int) string {
	start := runeStart(line, max(0, min(at-longestMatch/4, len(line)-longestMatch)))
	end := runeStart(line, min(start+longestMatch, len(line)))
	text := string(line[start:end])
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
