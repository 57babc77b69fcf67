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
	searchTimeout = 10 * time.Second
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
	bounded, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	err = s.file(bounded, ".")
	if errors.Is(err, errFolder) {
		err = s.folder(bounded, ".")
	}
	if bounded.Err() != nil {
		s.found.Truncated, err = true, ctx.Err()
	}
	return s.found, err
}

// folder searches a folder. It follows no link, and skips .git.
func (s *search) folder(ctx context.Context, name string) error {
	entries, truncated, err := s.entries(filepath.Join(s.name, name))
	for _, entry := range entries {
		var err error
		switch name := filepath.Join(name, entry.Name()); {
		case s.found.Truncated || ctx.Err() != nil:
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
	s.found.Truncated = s.found.Truncated || truncated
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
			s.found.Truncated = true
			return nil
		default:
			match := api.FileMatch{Path: name, Line: number, Text: excerpt(line, at[0])}
			s.found.Matches = append(s.found.Matches, match)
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
