package hosts

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// framesOf returns the frames that one end of a new channel writes, and a function that reads text at the other.
func framesOf(t *testing.T, content []byte) (frames []string, read func(text string) ([]byte, error)) {
	t.Helper()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	near, far := os.NewFile(uintptr(ends[0]), "near"), os.NewFile(uintptr(ends[1]), "far")
	defer near.Close()
	defer far.Close()
	readers := make(chan *textReader, 1)
	go func() {
		reader, _, _ := openText(bufio.NewReader(far), far)
		readers <- reader
	}()
	_, writer, err := openText(bufio.NewReader(near), near)
	if err != nil {
		t.Fatal(err)
	}
	reader := <-readers
	var written strings.Builder
	writer.to = &written
	_, _ = writer.Write(content)
	_ = writer.Close()
	return slices.Collect(strings.Lines(written.String())), func(text string) ([]byte, error) {
		reader.from.Reset(strings.NewReader(text))
		return io.ReadAll(reader)
	}
}

func FuzzFramesCarryAnyBytesPastAnyNoise(f *testing.F) {
	f.Add([]byte("\n~.\r\x00\xff\uFFFD"), "\r\nBroadcast message {from root}\a {berth")
	f.Add(bytes.Repeat([]byte{0xfe}, 2*frameBytes+1), strings.Repeat("{", 5000))
	plain := regexp.MustCompile(`^\{berth:[A-Za-z0-9+/=]+\}\n$`)
	f.Fuzz(func(t *testing.T, content []byte, noise string) {
		if strings.Contains(noise, frameOpen) {
			return
		}
		frames, readFrames := framesOf(t, content)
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
	for name, second := range map[string]func(frames []string) string{
		"lost":        func([]string) string { return "" },
		"repeated":    func(frames []string) string { return frames[0] },
		"changed":     func(frames []string) string { return frames[1][:20] + "AAAAAAAA" + frames[1][28:] },
		"interrupted": func(frames []string) string { return frames[1][:20] + "an error\n" + frames[1][20:] },
		"empty":       func([]string) string { return frameOpen + "}" },
	} {
		frames, readFrames := framesOf(t, content)
		got, err := readFrames(frames[0] + second(frames) + frames[2])
		if !errors.Is(err, errGarbled) || !bytes.Equal(got, content[:frameBytes]) {
			t.Errorf("%s: got %d bytes, and %v", name, len(got), err)
		}
	}
}
