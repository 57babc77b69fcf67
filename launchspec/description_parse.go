package launchspec

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// LongestDescription is the most bytes that a description's file may have.
const LongestDescription = 64 << 10

// ParseDescription reads the TOML file that describes the agent of that name. An error
// starts with the line that is at fault, if there is one. The caller adds the file's path.
func ParseDescription(name string, content []byte) (*Description, error) {
	if err := CheckAgentName(name); err != nil {
		return nil, err
	}
	if len(content) > LongestDescription {
		return nil, fmt.Errorf("the file is larger than the limit of %d KiB", LongestDescription>>10)
	}
	content = bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))

	d, err := DecodeDescription(name, content)
	// The keys of a later format are unknown here, and that is not the thing to complain about.
	if d.Format != 0 && d.Format != DescriptionFormat {
		return nil, faultf("format", "this berth reads only format %d", DescriptionFormat).in(content)
	}
	if err != nil {
		return nil, err
	}
	if err := repeatedKey(content); err != nil {
		return nil, err
	}
	if fault := d.check(); fault != nil {
		return nil, fault.in(content)
	}
	return d, nil
}

// DecodeDescription is [ParseDescription] without its checks, which take most of the time. It is for the files that
// berth ships, which a test has checked. After an error it returns what it has read so far.
func DecodeDescription(name string, content []byte) (*Description, error) {
	d := &Description{Name: name}
	if err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(d); err != nil {
		return d, decodeError(err)
	}
	return d, nil
}

// CheckAgentName refuses a name that would not do for a command, a profile and a shell's function alike.
func CheckAgentName(name string) error {
	if name == "" || len(name) > 32 || name[0] < 'a' || name[0] > 'z' ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%q cannot be an agent's name, which starts with a lower-case letter, "+
			"and has only up to 32 of those, digits and hyphens", name)
	}
	return nil
}

// decodeError puts an error of the TOML decoder in the words of the format.
func decodeError(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %s", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := bad.Position()
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	if wanted := wantedAt(bad.Key()); wanted != "" && strings.HasPrefix(message, "cannot ") {
		message = strings.Join(bad.Key(), ".") + " must be " + wanted
	}
	return fmt.Errorf("line %d: %s", line, message)
}

// wantedAt says what kind of value a key takes, or returns "".
func wantedAt(key []string) string {
	t := reflect.TypeFor[Description]()
	for _, part := range key {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		switch t.Kind() {
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			fields := reflect.VisibleFields(t)
			i := slices.IndexFunc(fields, func(f reflect.StructField) bool {
				return strings.EqualFold(f.Tag.Get("toml"), part)
			})
			if i < 0 {
				return ""
			}
			t = fields[i].Type
		default:
			return ""
		}
	}
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		return "a list of tables"
	}
	return map[reflect.Kind]string{
		reflect.String: "a string", reflect.Slice: "a list of strings", reflect.Bool: "true or false",
		reflect.Int: "a number", reflect.Map: "a table", reflect.Struct: "a table",
	}[t.Kind()]
}

// A fault is what is wrong with one key of a description.
type fault struct {
	// key is dotted, and has the number of a table in a list as one of its parts.
	key, message string
}

func faultf(key, format string, args ...any) *fault { return &fault{key, fmt.Sprintf(format, args...)} }

// in returns the fault as an error, with the line of its key or else of the nearest table around it.
func (f *fault) in(content []byte) error {
	line, longest := 0, 0
	for key, offset := range keysIn(content) {
		if len(key) > longest && strings.HasPrefix(strings.ToLower(f.key)+".", strings.ToLower(key)+".") {
			line, longest = lineAt(content, offset), len(key)
		}
	}
	if line == 0 {
		return fmt.Errorf("%s: %s", f.key, f.message)
	}
	return fmt.Errorf("line %d: %s: %s", line, f.key, f.message)
}

// repeatedKey finds a key that is there twice in different letter case, of which the decoder would keep the last.
func repeatedKey(content []byte) error {
	seen := map[string]bool{}
	for key, offset := range keysIn(content) {
		parts := strings.SplitN(key, ".", 3)
		// Below these tables, keys are the names of variables and files.
		if len(parts) < 3 || !slices.Contains([]string{"launch", "tools"}, strings.ToLower(parts[0])) {
			parts = []string{strings.ToLower(key)}
		} else {
			parts = []string{strings.ToLower(parts[0]), strings.ToLower(parts[1]), parts[2]}
		}
		folded := strings.Join(parts, ".")
		if seen[folded] {
			return fmt.Errorf("line %d: %s is given twice", lineAt(content, offset), key)
		}
		seen[folded] = true
	}
	return nil
}

func lineAt(content []byte, offset int) int { return bytes.Count(content[:offset], []byte("\n")) + 1 }

// keysIn yields each table and each key of a TOML file as a [fault] names it, with its offset.
func keysIn(content []byte) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		var parser unstable.Parser
		parser.Reset(content)
		table, counts := "", map[string]int{}
		for parser.NextExpression() {
			expression, key, offset := parser.Expression(), "", 0
			for parts := expression.Key(); parts.Next(); {
				key, offset = key+string(parts.Node().Data)+".", int(parts.Node().Raw.Offset)
			}
			switch expression.Kind {
			case unstable.KeyValue:
				key = table + key
			case unstable.ArrayTable:
				counts[key]++
				key += strconv.Itoa(counts[key]) + "."
				table = key
			default:
				table = key
			}
			if !yield(strings.TrimSuffix(key, "."), offset) {
				return
			}
		}
	}
}
