package settings

import (
	"fmt"
	"strconv"
	"strings"
)

func size(to *int) node {
	return node{
		get: func() Value { return Value{FormatSize(*to)} },
		set: func(value any) (err error) {
			word, _ := value.(string)
			if bytes, ok := value.(int64); ok {
				word = strconv.FormatInt(bytes, 10)
			}
			*to, err = ParseSize(word)
			return err
		},
	}
}

// ParseSize reads a cap such as "10MiB".
func ParseSize(text string) (int, error) {
	const largest = 256 << 20
	digits := strings.TrimRight(text, " BbIiKkMm")
	unit := map[string]int{"": 1, "b": 1, "kib": 1 << 10, "mib": 1 << 20}[strings.ToLower(strings.TrimSpace(text[len(digits):]))]
	count, err := strconv.Atoi(digits)
	if err != nil || unit == 0 || count < 1 || count > largest/unit {
		return 0, fmt.Errorf(`it must be a size such as "512KiB" or "10MiB", of at most %s`, FormatSize(largest))
	}
	return count * unit, nil
}

// FormatSize is the reverse of [ParseSize].
func FormatSize(size int) string {
	switch {
	case size%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", size>>20)
	case size%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", size>>10)
	}
	return fmt.Sprintf("%d B", size)
}
