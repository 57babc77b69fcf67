package settings

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int{
		"7": 7, "7 B": 7, "2kib": 2 << 10, "10 MiB": 10 << 20, "256MiB": 256 << 20,
		"": 0, "0": 0, "-1": 0, "1.5MiB": 0, "10MB": 0, "257MiB": 0, "99999999999999999999": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}
