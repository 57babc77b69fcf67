package launchspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Template is a text of a description with placeholders, such as {{id}}. In an argument or a plain
// variable each becomes its text. In a file or a JSON variable each becomes a whole JSON value.
type Template string

// expand replaces each placeholder. What it puts in is not looked at again.
func (t Template) expand(value func(name string) string) string {
	var out strings.Builder
	for rest := string(t); ; {
		end := strings.Index(rest, "}}")
		if end < 0 {
			return out.String() + rest
		}
		start := strings.LastIndex(rest[:end], "{{")
		if start >= 0 && !strings.ContainsAny(rest[start+2:end], "{}\n\"':,") {
			out.WriteString(rest[:start] + value(rest[start+2:end]))
		} else {
			out.WriteString(rest[:end+2])
		}
		rest = rest[end+2:]
	}
}

func (t Template) names() (names []string) {
	t.expand(func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

func (t Template) uses(name string) bool { return strings.Contains(string(t), "{{"+name+"}}") }

func anyUses(templates []Template, name string) bool {
	return slices.ContainsFunc(templates, func(t Template) bool { return t.uses(name) })
}

func (a Additions) templates() []Template {
	all := slices.Clone(a.Args)
	for _, named := range []map[string]Template{a.Env, a.JSON, a.Files} {
		all = slices.AppendSeq(all, maps.Values(named))
	}
	return all
}

func (a Additions) uses(name string) bool { return anyUses(a.templates(), name) }

func (t Template) check(allowed []string) error {
	if strings.ContainsRune(string(t), 0) {
		return errors.New("it holds a NUL byte")
	}
	// Two braces before a letter are neither JSON nor likely in a script.
	for _, rest := range strings.Split(t.expand(func(string) string { return "" }), "{{")[1:] {
		if rest != "" && rest[0] >= 'a' && rest[0] <= 'z' {
			return errors.New("it has a {{ that is not closed by }}")
		}
	}
	for _, name := range t.names() {
		switch {
		case slices.Contains(allowed, name):
		case len(allowed) == 0:
			return fmt.Errorf("it takes no placeholder, and has {{%s}}", name)
		default:
			return fmt.Errorf("{{%s}} is no placeholder here; there are {{%s}}", name,
				strings.Join(slices.Compact(slices.Sorted(slices.Values(allowed))), "}}, {{"))
		}
	}
	return nil
}

// placeholders has the values of a launch's placeholders. None of them is a secret.
type placeholders map[string]any

func (p placeholders) names() []string { return slices.Collect(maps.Keys(p)) }

func (p placeholders) with(name string, value any) placeholders {
	p = maps.Clone(p)
	p[name] = value
	return p
}

func (p placeholders) value(name string) any {
	if file, found := strings.CutPrefix(name, "files/"); found {
		return filepath.Join(fmt.Sprint(p["files"]), file)
	}
	return p[name]
}

// text fills in an argument or a plain variable.
func (p placeholders) text(t Template) string {
	return t.expand(func(name string) string { return fmt.Sprint(p.value(name)) })
}

// data fills in JSON or a script.
func (p placeholders) data(t Template) string {
	// OpenCode and its forks fill these in wherever they stand, before they parse a text.
	literal := strings.NewReplacer("{env:", `\u007benv:`, "{file:", `\u007bfile:`)
	return t.expand(func(name string) string {
		value, _ := json.Marshal(p.value(name)) // The values are plain data, or JSON that has been checked.
		return literal.Replace(string(value))
	})
}

const defaultServer Template = `{"command": {{command}}, "args": {{args}}}`

// serverValues returns the placeholders of [DescribedTools.Server].
func serverValues(name string, recipe MCPRecipe) placeholders {
	references := map[string]string{}
	for _, variable := range serverVariables {
		references[variable] = "${" + variable + "}"
	}
	return placeholders{
		"name": name, "command": recipe.Command, "args": append([]string{}, recipe.Args...),
		"argv": append([]string{recipe.Command}, recipe.Args...), "env": references, "env_names": serverVariables,
		"timeout_ms": CallLimit.Milliseconds(), "timeout_s": int(CallLimit.Seconds()),
	}
}

// A PathPattern is a path of a description. It may start with "~/", and hold $NAME, ${NAME} or ${NAME:-DEFAULT}.
type PathPattern string

func (p PathPattern) check(allowed []string) error {
	if p == "" || !strings.ContainsAny(string(p[:1]), "/$") && !strings.HasPrefix(string(p), "~/") {
		return fmt.Errorf(`the path %q must start with "/", "~/" or a variable`, p)
	}
	valid := strings.Count(string(p), "{") == strings.Count(string(p), "}")
	os.Expand(string(p), func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		valid = valid && variableName.MatchString(name) && !strings.Contains(fallback, "$")
		return ""
	})
	if !valid {
		return fmt.Errorf("the path %q has a variable that is not $NAME, ${NAME} or ${NAME:-DEFAULT}", p)
	}
	return Template(p).check(allowed)
}

// Path returns the path in an environment, or "" if a variable that it needs is not set.
func (p PathPattern) Path(environ Environ) string {
	return p.resolve(environ, func(value string) string { return value })
}

// Glob returns the pattern for [filepath.Glob] that finds a conversation, or "" as [PathPattern.Path] does.
func (p PathPattern) Glob(environ Environ, id string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
	const stand = "\x00" // Neither a description nor a variable can hold it.
	pattern := PathPattern(Template(p).expand(func(string) string { return stand }))
	return strings.ReplaceAll(pattern.resolve(environ, escape), stand, escape(id))
}

func (p PathPattern) resolve(environ Environ, escape func(string) string) string {
	complete := true
	fromHome := func(path string) (home, rest string) {
		if path != "~" && !strings.HasPrefix(path, "~/") {
			return "", path
		}
		complete = complete && environ.Get("HOME") != ""
		return environ.Get("HOME"), path[1:]
	}
	home, rest := fromHome(string(p))
	path := escape(home) + os.Expand(rest, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		home, rest := fromHome(cmp.Or(environ.Get(name), fallback))
		complete = complete && home+rest != ""
		return escape(home + rest)
	})
	if !complete {
		return ""
	}
	return path
}

// Paths returns the absolute paths that the patterns stand for in an environment.
func Paths(patterns []PathPattern, environ Environ) (paths []string) {
	for _, pattern := range patterns {
		if path := pattern.Path(environ); filepath.IsAbs(path) {
			paths = append(paths, filepath.Clean(path))
		}
	}
	return paths
}
