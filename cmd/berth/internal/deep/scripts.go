package deep

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// longestScript is how much of a wrapper script is read.
const longestScript = 64 << 10

var (
	shellShebang = pattern(`^#!.*\b(ba|da|k|z|fi)?sh\b`)
	comment      = pattern(`(?m)(^|\s)#.*`)
	// passesArguments matches the line on which a script hands its arguments on.
	passesArguments = pattern(`\$\{?[@*]|\$argv`)
	homePrefix      = pattern(`^(~|\$HOME|\$\{HOME\})/`)
)

// A scriptReader reads the wrapper scripts in front of an agent, so that one which plainly leads to the person's
// account is never started. What it cannot see, the [guard] finds in the running processes.
type scriptReader struct {
	rules   rules
	environ launchspec.Environ
	dir     string
	seen    []string

	// inHome has the programs that the scripts look for in the home folder, as paths from there.
	inHome  []string
	runsNPM bool
}

// readProgram reads a program if it is a shell script, and then the scripts that it names.
func (r *scriptReader) readProgram(path string) error {
	if runsElsewhere(path) {
		return fmt.Errorf("%s would run the agent elsewhere, with the login that it has there; %s", path, advice)
	}
	if !isFile(path) || slices.Contains(r.seen, path) {
		return nil
	}
	r.seen = append(r.seen, path)
	file, err := os.Open(path)
	if err != nil {
		return nil // It cannot be a script.
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, longestScript))
	if !shellShebang().Match(text) {
		return nil
	}
	return r.readText(path, string(text))
}

func (r *scriptReader) readText(source, text string) error {
	text = strings.ReplaceAll(comment().ReplaceAllString(text, ""), "\\\n", " ")
	for line := range strings.Lines(text) {
		words := strings.FieldsFunc(strings.NewReplacer(`"`, "", `'`, "").Replace(line), func(c rune) bool {
			return strings.ContainsRune(" \t\r\n;()&|:", c)
		})
		startsAgent := passesArguments().MatchString(line)
		if fault := r.faultIn(words, startsAgent); fault != "" {
			return fmt.Errorf("%s %s, so the agent might use your account; %s", source, fault, advice)
		}
		for _, word := range words {
			if err := r.follow(word, startsAgent); err != nil {
				return err
			}
		}
	}
	return nil
}

// faultIn says what a line does that could lead to the person's account, or returns "".
func (r *scriptReader) faultIn(words []string, startsAgent bool) string {
	for i, word := range words {
		name, _, assigns := strings.Cut(word, "=")
		named := slices.ContainsFunc(words[:i], func(w string) bool { return w == "unset" || w == "set" || w == "-u" })
		switch {
		case (assigns || named) && r.rules.leadsToAccount(name):
			return "changes " + name
		case word == "-i" && i > 0 && filepath.Base(words[i-1]) == "env":
			return "clears the environment"
		case startsAgent && runsElsewhere(word):
			return "runs " + filepath.Base(word)
		}
	}
	if option := accountOptionIn(words); startsAgent && option != "" {
		return "passes the option " + option
	}
	return ""
}

// follow reads the program that a word names, if it names one.
func (r *scriptReader) follow(word string, startsAgent bool) error {
	word = assignment().ReplaceAllString(word, "")
	r.runsNPM = r.runsNPM || startsAgent && slices.Contains(npmCommands, filepath.Base(word))
	if prefix := homePrefix().FindString(word); prefix != "" {
		rest := filepath.Clean(strings.TrimPrefix(word, prefix))
		word = filepath.Join(r.environ.Get("HOME"), rest)
		if filepath.IsLocal(rest) && holdsCode(word) {
			r.inHome = append(r.inHome, rest)
		}
	}
	if !startsAgent {
		return nil
	}
	if path, err := sidecar.LookPath(word, r.environ, r.dir); err == nil {
		word = path
	}
	if !filepath.IsAbs(word) {
		return nil
	}
	return r.readProgram(word)
}

// programStarts has the first bytes of a script, an ELF file, and a Mach-O file for one or several processors.
var programStarts = []string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

// holdsCode reports whether a path is a program, a script for Node or a folder of programs.
func holdsCode(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if info.IsDir() {
		return filepath.Base(path) == "bin"
	}
	if slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(path)) {
		return true
	}
	// On some file systems every file counts as executable, so its first bytes decide.
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4))
	return slices.ContainsFunc(programStarts, func(magic string) bool {
		return strings.HasPrefix(string(start), magic)
	})
}
