package secret

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestFile bounds what a compressed value may grow to. A longer one counts as random.
const longestFile = 1 << 20

// decodeText returns the text that a value holds in base64, compressed or not. People pass key
// files that way, and direnv keeps the variables that it has set so.
func decodeText(value string) (string, bool) {
	if len(value) < 16 {
		return "", false
	}
	content := decompress(decodeBase64(value))
	isBinary := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	text := strings.TrimSpace(string(content))
	return text, text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, isBinary) && !isRandom(text)
}

// decodeBase64 takes both alphabets, and returns nil for what is neither.
func decodeBase64(value string) []byte {
	value = strings.ReplaceAll(strings.ReplaceAll(strings.TrimRight(value, "="), "-", "+"), "_", "/")
	content, err := base64.RawStdEncoding.DecodeString(value)
	if err != nil {
		return nil
	}
	return content
}

// decompress returns content as it is, unless it is a whole gzip or zlib stream.
func decompress(content []byte) []byte {
	var stream io.Reader
	var err error
	switch {
	case bytes.HasPrefix(content, []byte{0x1f, 0x8b}):
		stream, err = gzip.NewReader(bytes.NewReader(content))
	case bytes.HasPrefix(content, []byte{0x78}):
		stream, err = zlib.NewReader(bytes.NewReader(content))
	}
	if stream == nil || err != nil {
		return content
	}
	plain, err := io.ReadAll(io.LimitReader(stream, longestFile))
	if err != nil || len(plain) == longestFile {
		return content
	}
	return plain
}
