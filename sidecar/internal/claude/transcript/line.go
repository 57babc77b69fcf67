package transcript

import "bytes"

// longestKept is more than any key or id that a record is read for.
const longestKept = 128

// appendOutline appends the line with its long strings emptied. They are nearly
// all of a transcript, and skipping them is many times faster than parsing them.
func appendOutline(out, line []byte) []byte {
	for {
		start := bytes.IndexByte(line, '"') + 1
		end := closingQuote(line, start)
		if start == 0 || end == len(line) {
			return append(out, line...)
		}
		if end-start > longestKept {
			out = append(append(out, line[:start]...), '"')
		} else {
			out = append(out, line[:end+1]...)
		}
		line = line[end+1:]
	}
}

// appendAdopted appends the line with its conversation's id replaced. Every other byte stays,
// since the same key in a tool's input is a part of what the model saw.
func appendAdopted(out, line []byte, id string) []byte {
	var key []byte
	depth, copied, inValue := 0, 0, false
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ':', ',':
			inValue = line[i] == ':'
		case '"':
			start := i + 1
			i = closingQuote(line, start)
			switch {
			case depth != 1:
			case !inValue:
				key = line[start:i]
			case string(key) == "sessionId", string(key) == "session_id":
				out, copied = append(append(out, line[copied:start]...), id...), i
			}
		}
	}
	return append(append(out, line[copied:]...), '\n')
}

// closingQuote returns where the string ends whose text begins at start, or the
// length of the line.
func closingQuote(line []byte, start int) int {
	for from := start; ; {
		i := bytes.IndexByte(line[from:], '"')
		if i < 0 {
			return len(line)
		}
		before := line[start : from+i]
		if backslashes := len(before) - len(bytes.TrimRight(before, `\`)); backslashes%2 == 0 {
			return from + i
		}
		from += i + 1
	}
}
