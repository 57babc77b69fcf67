package hosts

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func framesOf(content []byte) []string {
	var text strings.Builder
	writer := textWriter{to: &text}
	_, _ = writer.Write(content)
	_ = writer.Close()
	return slices.Collect(strings.Lines(text.String()))
}

func readFrames(text string) ([]byte, error) {
	return io.ReadAll(&textReader{from: bufio.NewReader(strings.NewReader(text))})
}

func FuzzFramesCarryAnyBytesPastAnyNoise(f *testing.F) {
	f.Add([]byte("\n~.\r\x00\xff\uFFFD"), "\r\nBroadcast message {from root}\a {berth")
	f.Add(bytes.Repeat([]byte{0xfe}, 2*frameBytes+1), strings.Repeat("{", 5000))
	plain := regexp.MustCompile(`^\{berth:[A-Za-z0-9+/=]+\}\n$`)
	f.Fuzz(func(t *testing.T, content []byte, noise string) {
		if strings.Contains(noise, frameOpen) {
			return
		}
		frames := framesOf(content)
		if slices.ContainsFunc(frames, func(frame string) bool { return !plain.MatchString(frame) }) {
			t.Fatalf("not plain text: %q", frames)
		}
		got, err := readFrames(noise + strings.Join(frames, noise) + frames[0])
		if err != nil || !bytes.Equal(got, content) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestADamagedFrameEndsTheStreamBeforeAnyWrongByte(t *testing.T) {
	content := slices.Concat(bytes.Repeat([]byte("a"), frameBytes), bytes.Repeat([]byte("b"), frameBytes), []byte("c"))
	frames := framesOf(content)
	for name, second := range map[string]string{
		"lost":        "",
		"repeated":    frames[0],
		"changed":     strings.Replace(frames[1], "YmJi", "YmJj", 1),
		"interrupted": frames[1][:20] + "an error\n" + frames[1][20:],
		"empty":       frameOpen + "}",
	} {
		got, err := readFrames(frames[0] + second + frames[2])
		if !errors.Is(err, errGarbled) || !bytes.Equal(got, content[:frameBytes]) {
			t.Errorf("%s: got %d bytes, and %v", name, len(got), err)
		}
	}
}
