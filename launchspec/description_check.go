package launchspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// check returns the first fault of a description, or nil.
func (d *Description) check() *fault {
	return cmp.Or(d.checkTop(), d.checkEnv(), d.Args.check(), d.checkState(), d.checkConversation(),
		d.checkAdditions("launch", d.Launch), d.checkTools(), d.checkDialogs(), d.checkHooks())
}

func (d *Description) checkTop() *fault {
	notVersion := func(v string) bool { return v == "" || strings.Trim(v, "0123456789.") != "" }
	switch {
	case d.Format == 0:
		return faultf("format", "it is missing; start the file with format = %d", DescriptionFormat)
	case strings.TrimSpace(d.Command) == "":
		return faultf("command", "it is missing; name the agent's program")
	case strings.ContainsFunc(d.Command+d.Install, func(r rune) bool { return r < ' ' || r == 0x7f }):
		return faultf("command", "neither it nor install may hold a control character")
	case len(d.Tested) > 2 || slices.ContainsFunc(d.Tested, notVersion):
		return faultf("tested", `give one version such as "1.2.3", or the oldest and the newest`)
	}
	return nil
}

func (d *Description) checkEnv() *fault {
	e := d.Env
	for _, glob := range e.Needs {
		if _, err := path.Match(glob, ""); err != nil || strings.Trim(glob, "*?") == "" {
			return faultf("env.needs", `%q is not a variable's name, or a pattern such as "TOY_*"`, glob)
		}
	}
	// Markers are taken out of every launch, whichever agent it starts.
	for _, glob := range slices.Concat(e.Markers, e.Overrides) {
		key := map[bool]string{true: "env.markers", false: "env.overrides"}[slices.Contains(e.Markers, glob)]
		isCommon := func(name string) bool { return Matches([]string{glob}, name) }
		if !variableName.MatchString(strings.TrimSuffix(glob, "*")) {
			return faultf(key, `%q is not a variable's name, or the start of one and "*"`, glob)
		}
		if slices.ContainsFunc([]string{"PATH", "HOME", "TERM", "SHELL", "USER", EnvToken}, isCommon) {
			return faultf(key, "%q is not the agent's own", glob)
		}
	}
	if len(e.Markers) > 0 && strings.HasSuffix(e.Markers[0], "*") {
		return faultf("env.markers", "the first must be a plain name, which the agent always sets")
	}
	if e.Password != "" {
		if fault := checkVariable("env.password", e.Password); fault != nil {
			return fault
		}
	}
	for _, name := range e.ProjectConfig {
		if !filepath.IsLocal(name) {
			return faultf("env.project_config", "%q is not a path inside a project", name)
		}
	}
	return cmp.Or(checkPaths("env.state", e.State), checkPaths("env.config", e.Config))
}

func checkVariable(key, name string) *fault {
	switch {
	case !variableName.MatchString(name):
		return faultf(key, "%q is not a variable's name", name)
	case Matches([]string{EnvFlag, EnvFlag + "_*"}, name):
		return faultf(key, "%s is berth's own variable", name)
	}
	return nil
}

func checkPaths(key string, patterns []PathPattern, allowed ...string) *fault {
	for _, pattern := range patterns {
		if err := pattern.check(allowed); err != nil {
			return faultf(key, "%v", err)
		}
	}
	return nil
}

// Has reports whether the agent's state comes from that source, perhaps among others.
func (s DescribedState) Has(source StateSource) bool { return slices.Contains(s.From, source) }

func (d *Description) checkState() *fault {
	s := d.State
	unknown := func(source StateSource) bool {
		return source != FromReports && source != FromHooks && source != FromScreen
	}
	switch {
	case len(s.From) == 0 || slices.ContainsFunc(s.From, unknown):
		return faultf("state.from", `give a list of one or more of "reports", "hooks" and "screen"`)
	case s.Has(FromScreen) && (s.Idle == "" || s.Working == ""):
		return faultf("state.from", `"screen" needs the rules idle and working`)
	case !s.Has(FromScreen) && s.Idle+s.Working+s.Blocked != "":
		return faultf("state.from", `there are rules for the screen, so add "screen"`)
	case d.Input.Box != "" && d.Input.Empty == "":
		return faultf("input.box", "it needs input.empty too")
	case s.Has(FromHooks) && !d.Launch.uses("hook") && !d.Launch.uses("hook_command"):
		return faultf("state.from", `"hooks" needs {{hook}} or {{hook_command}} somewhere in [launch]`)
	}
	return cmp.Or(s.Idle.check("state.idle"), s.Working.check("state.working"), s.Blocked.check("state.blocked"),
		checkKeys("input.submit", d.Input.Submit), checkKeys("input.interrupt", d.Input.Interrupt),
		d.Input.Box.check("input.box"), d.Input.Empty.check("input.empty"),
		d.Input.UnknownCommand.check("input.unknown_command"))
}

func (r ScreenRule) check(key string) *fault {
	if r == "" {
		return nil
	}
	parsed, err := syntax.Parse(string(r), syntax.Perl&^syntax.OneLine)
	if err != nil {
		return faultf(key, "%s", strings.Replace(err.Error(), "error parsing regexp", "bad regular expression", 1))
	}
	if !needsText(parsed) {
		return faultf(key, "the rule would match a screen that is blank")
	}
	return nil
}

func (r ScreenRule) hasGroup(name string) bool {
	parsed, err := syntax.Parse(string(r), syntax.Perl)
	return err == nil && slices.Contains(parsed.CapNames(), name)
}

// needsText reports whether each match of an expression could not be only white space, as far as is easy to tell.
func needsText(e *syntax.Regexp) bool {
	switch e.Op {
	case syntax.OpLiteral:
		return strings.TrimSpace(string(e.Rune)) != ""
	case syntax.OpCharClass: // Its runes are the bounds of its ranges, in rising order.
		return len(e.Rune) == 0 || e.Rune[len(e.Rune)-1] > ' '
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(e.Sub, needsText)
	case syntax.OpRepeat:
		return e.Min > 0 && needsText(e.Sub[0])
	case syntax.OpAlternate:
		return !slices.ContainsFunc(e.Sub, func(sub *syntax.Regexp) bool { return !needsText(sub) })
	default:
		return false
	}
}

func (d *Description) checkDialogs() *fault {
	for i, dialog := range d.Dialogs {
		key := fmt.Sprint("dialog.", i+1)
		if dialog.Screen == "" || dialog.Allow == "" && dialog.Deny == "" {
			return faultf(key, "a dialog needs screen, and the keys allow or deny")
		}
		if !slices.Contains([]string{"", "permission", "form", "plan", "trust", "dialog"}, dialog.Type) {
			return faultf(key+".type", `give "permission", "form", "plan", "trust" or "dialog"`)
		}
		fault := cmp.Or(dialog.Screen.check(key+".screen"), checkKeys(key+".allow", dialog.Allow),
			checkKeys(key+".deny", dialog.Deny), checkKeys(key+".always", dialog.Always),
			dialog.Choice.check(key+".choice"))
		if fault != nil {
			return fault
		}
		if dialog.Always != "" && !dialog.Screen.hasGroup("always") {
			return faultf(key+".always", `it needs a group "always" in screen, for its label`)
		}
		choice := dialog.Choice
		isList := dialog.Screen.hasGroup("choices") && choice.hasGroup("label") && choice.hasGroup("pointer")
		if (dialog.Choice != "" || dialog.OwnWords != "") && !isList {
			return faultf(key+".choice", `it needs the groups "label" and "pointer", and a group "choices" in screen`)
		}
	}
	return nil
}

// namedKeys has the keys that a description may name. A misspelt one would be typed as text.
const namedKeys = "Enter Escape Tab BTab Space BSpace Delete Up Down Left Right Home End PageUp PageDown " +
	"F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12"

func checkKeys(key, keys string) *fault {
	if keys != "" && strings.TrimSpace(keys) == "" {
		return faultf(key, `it names no key; the space bar is "Space"`)
	}
	for name := range strings.FieldsSeq(keys) {
		base := name
		for len(base) > 2 && base[1] == '-' && strings.ContainsAny(base[:1], "CMS") {
			base = base[2:]
		}
		if utf8.RuneCountInString(base) > 1 && !slices.Contains(strings.Fields(namedKeys), base) {
			return faultf(key, "%q is no key; give a character or one of %s, with C-, M- or S- before it if need be",
				name, namedKeys)
		}
	}
	return nil
}

func (d *Description) checkConversation() *fault {
	c, hooked := d.Conversation, d.State.Has(FromHooks)
	switch {
	case c.New != nil && !anyUses(c.New, "id"):
		return faultf("conversation.new", "it lacks {{id}}")
	case c.Resume != nil && !anyUses(c.Resume, "id"):
		return faultf("conversation.resume", "it lacks {{id}}")
	case c.Fork != nil && !anyUses(c.Fork, "from"):
		return faultf("conversation.fork", "it lacks {{from}}")
	case c.Fork != nil && c.Resume == nil:
		return faultf("conversation.fork", "it needs conversation.resume too")
	case c.Resume != nil && c.New == nil && !hooked:
		return faultf("conversation.resume", "berth would not know the id; add conversation.new, or use hooks")
	case c.Fork != nil && !anyUses(c.Fork, "id") && !hooked:
		return faultf("conversation.fork", "berth would not know the copy's id; add {{id}}, or use hooks")
	case c.Resume != nil && c.Saved == nil && !c.ExitsIfMissing:
		return faultf("conversation.resume", "berth could not tell a conversation that is gone from an empty one; "+
			"add conversation.saved, or exits_if_missing")
	case slices.ContainsFunc(c.Saved, func(p PathPattern) bool { return !Template(p).uses("id") }):
		return faultf("conversation.saved", "each path needs {{id}}")
	}
	return cmp.Or(checkTemplates("conversation.new", []string{"id", "folder"}, c.New...),
		checkTemplates("conversation.resume", []string{"id", "folder"}, c.Resume...),
		checkTemplates("conversation.fork", []string{"id", "from", "folder"}, c.Fork...),
		checkPaths("conversation.saved", c.Saved, "id"))
}

func checkTemplates(key string, allowed []string, templates ...Template) *fault {
	for _, template := range templates {
		if err := template.check(allowed); err != nil {
			return faultf(key, "%v", err)
		}
	}
	return nil
}

func (d *Description) checkTools() *fault {
	t := d.Tools
	if !d.HasTools() && (t.Server+t.Tool != "" || t.Rules != "" || len(t.templates()) > 0) {
		return faultf("tools", "nothing in [tools] or [launch] has {{servers}}")
	}
	for name := range t.Files {
		if _, twice := d.Launch.Files[name]; twice {
			return faultf("tools.files."+name, "[launch] has a file of that name too")
		}
	}
	if t.Tool != "" && !t.Tool.uses("tool") {
		return faultf("tools.tool", "it lacks {{tool}}")
	}
	return cmp.Or(d.checkAdditions("tools", t.Additions), checkTemplates("tools.tool", []string{"tool"}, t.Tool),
		checkJSON("tools.server", serverValues("", MCPRecipe{}).names(), cmp.Or(t.Server, defaultServer)))
}

// HasTools reports whether the agent can be given berth's MCP servers.
func (d *Description) HasTools() bool { return d.Tools.uses("servers") || d.Launch.uses("servers") }

// scriptTypes has the files, apart from .json, in which a JSON value is a literal.
var scriptTypes = []string{".js", ".mjs", ".cjs", ".ts", ".yaml", ".yml"}

func (d *Description) checkAdditions(table string, a Additions) *fault {
	text := []string{"id", "from", "folder", "hook_command", "files"}
	files := slices.Concat(slices.Collect(maps.Keys(d.Launch.Files)), slices.Collect(maps.Keys(a.Files)))
	for _, name := range files {
		for ; filepath.IsLocal(name) && name != "."; name = path.Dir(name) {
			text = append(text, "files/"+name)
		}
	}
	data := append(slices.Clone(text), "hook", "servers", "approved", "rules")

	faults := []*fault{checkTemplates(table+".args", append(slices.Clone(text), "tool"), a.Args...)}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		key := table + ".env." + name
		faults = append(faults, checkVariable(key, name), checkTemplates(key, text, a.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(a.JSON)) {
		key := table + ".json." + name
		faults = append(faults, checkVariable(key, name), checkJSON(key, data, a.JSON[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Files)) {
		if slices.ContainsFunc(files, func(other string) bool { return strings.HasPrefix(other, name+"/") }) {
			faults = append(faults, faultf(table+".files."+name, "it is also the folder of another file"))
		}
		faults = append(faults, checkFile(table+".files."+name, name, data, a.Files[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Extends)) {
		key := table + ".extends." + name
		if _, found := a.Files[name]; !found || path.Ext(name) != ".json" {
			faults = append(faults, faultf(key, "[%s.files] has no such .json file", table))
		}
		faults = append(faults, checkPaths(key, a.Extends[name]))
	}
	return cmp.Or(faults...)
}

func checkFile(key, name string, allowed []string, content Template) *fault {
	switch {
	case !filepath.IsLocal(name) || path.Clean(name) != name || name == "." || strings.ContainsRune(name, 0):
		return faultf(key, "a file's name must be a plain relative path")
	case path.Ext(name) == ".json":
		return checkJSON(key, allowed, content)
	case slices.Contains(scriptTypes, path.Ext(name)):
		return checkData(key, allowed, content)
	case len(content.names()) > 0:
		return faultf(key, "berth can escape a placeholder only in these types of file: .json, %s",
			strings.Join(scriptTypes, ", "))
	}
	return nil
}

// checkData checks a template whose placeholders become JSON values.
func checkData(key string, allowed []string, content Template) *fault {
	for _, name := range content.names() {
		for _, quote := range []string{`"`, "'", "`"} {
			if strings.Contains(string(content), quote+"{{"+name+"}}") {
				return faultf(key, "{{%s}} becomes a whole JSON value, so it must not stand in quotes", name)
			}
		}
	}
	return checkTemplates(key, allowed, content)
}

func checkJSON(key string, allowed []string, content Template) *fault {
	if fault := checkData(key, allowed, content); fault != nil {
		return fault
	}
	// This sample is no JSON inside a string, or as a key.
	sample := strings.TrimSpace(content.expand(func(string) string { return `{"a":0}` }))
	if !strings.HasPrefix(sample, "{") {
		return faultf(key, "it must be a JSON object")
	}
	if err := json.Unmarshal([]byte(sample), new(json.RawMessage)); err != nil {
		return faultf(key, "it is not JSON with placeholders for whole values: %v", err)
	}
	return nil
}
