package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"testing"
)

func reading(data []byte) *Conn { return &Conn{reader: bufio.NewReader(bytes.NewReader(data))} }

// The frames that were read, written again, are the bytes that they came from.
func FuzzFrames(f *testing.F) {
	f.Add(AppendFrame(AppendFrame(nil, Output, []byte("hello")), Detach, nil))
	f.Add([]byte("o\x00\x00\x00\x09short"))
	f.Add([]byte("?\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again []byte
		for conn := reading(data); ; {
			tag, payload, err := conn.ReadFrame()
			if err != nil {
				break
			}
			again = AppendFrame(again, tag, payload)
		}
		if !bytes.HasPrefix(data, again) {
			t.Fatalf("read %q", again)
		}
	})
}

// A request or a status that can be read can be passed on, and stays the same.
func FuzzMessages(f *testing.F) {
	f.Add([]byte(`{"version":1,"body":{"seq":3,"state":"idle","since":"2026-01-02T03:04:05Z",` +
		`"conversation":{"id":"a"}}}` + "\n"))
	f.Add([]byte(`{"version":1,"op":"start","body":{"spec":{"kind":"claude",` +
		`"spec":{"command":"claude","args":["-c"]}},"environ":"QT1iAA=="}}` + "\n"))
	f.Add([]byte(`{"error":{"message":"no","held_by":"p1"}}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		passesOn[Status](t, data)
		passesOn[Start](t, data)
	})
}

func passesOn[T any](t *testing.T, data []byte) {
	first, err := Op[T, T]("").Result(reading(data))
	if start, ok := any(first).(Start); err != nil || ok && start.Spec.Kind == "" {
		return
	}
	var line bytes.Buffer
	if (&Conn{writer: &line}).Reply(first, nil) != nil {
		return // JSON takes some times that it does not give.
	}
	second, err := Op[T, T]("").Result(reading(line.Bytes()))
	was, errWas := json.Marshal(first)
	is, errIs := json.Marshal(second)
	if err := errors.Join(err, errWas, errIs); err != nil || !bytes.Equal(was, is) {
		t.Fatalf("%s became %s: %v", was, is, err)
	}
}
