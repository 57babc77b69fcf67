// Package jsonc reads JSON that may have comments, trailing commas and a byte order mark, as agents' files do.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/tailscale/hujson"
)

// mostBrackets bounds the nesting that the parser, which is recursive, may meet in a project's file.
const mostBrackets = 100_000

// Standardize returns the text as plain JSON, and leaves its argument as it is.
func Standardize(text []byte) ([]byte, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if json.Valid(text) {
		return text, nil
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > mostBrackets {
		return nil, errors.New("it has too many objects and lists")
	}
	// The parser works in place, and needs a newline after a last comment.
	return hujson.Standardize(append(bytes.Clone(text), '\n'))
}

// Unmarshal is [json.Unmarshal] for such a text.
func Unmarshal(text []byte, into any) error {
	text, err := Standardize(text)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
