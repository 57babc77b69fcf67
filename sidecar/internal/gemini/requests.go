package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/question"
)

// A toolEvent is a hook's input, with what only Gemini adds.
type toolEvent struct {
	hooks.Event
	MCP struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
	// Details comes with the notification that Gemini is about to ask.
	Details details
}

type details struct {
	Type, Title, Command, Prompt          string
	FilePath, OriginalContent, NewContent string
	URLs                                  []string
}

// A request is a tool call that a dialog may be about. The hooks have all of it, and the screen only a part.
type request struct {
	// call is the id of [callOf], and serial tells equal calls apart.
	call   string
	serial int
	input  struct {
		Command, Description string
		Dir                  string `json:"dir_path"`
		File                 string `json:"file_path"`
		Plan                 string `json:"plan_filename"`
		Questions            []formPart
	}
	// kind is that of its dialog. It is empty until a hook has said enough to fill asks in.
	kind string
	asks question.Question
	// words has all the words that its dialog may quote.
	words string
	// replies are to the early parts of a form.
	replies []question.Reply
	// seen is set once its dialog may have shown, and place is where that was last recognised.
	seen  bool
	place string
}

// requests has the calls of a turn that have not ended. Gemini gives its hooks no ids, and tells them of
// parallel calls in any order, so the dialog's own words must say which one it is about.
type requests struct {
	open  []*request
	count int
	// shown is the one that was last recognised.
	shown *request
}

// note takes a hook's input. plans is the folder of plans, and dir the one that Gemini works in.
func (rs *requests) note(e toolEvent, plans, dir string) {
	switch e.Name {
	case "BeforeTool":
		rs.add(callOf(e.Event).ID).begin(e, plans, dir)
	case "Notification":
		rs.notify(e.Details)
		rs.shown = nil
	case "AfterTool":
		id := callOf(e.Event).ID
		if at := slices.IndexFunc(rs.open, func(r *request) bool { return r.call == id }); at >= 0 {
			rs.open = slices.Delete(rs.open, at, at+1)
		}
	}
}

func (rs *requests) add(call string) *request {
	rs.count++
	rs.open = append(rs.open, &request{call: call, serial: rs.count})
	return rs.open[len(rs.open)-1]
}

// begin fills in a request whose input says all that is asked.
func (r *request) begin(e toolEvent, plans, dir string) {
	_ = json.Unmarshal(e.ToolInput, &r.input) // Another tool may have these names for other things.
	switch {
	case e.MCP.Tool != "":
		var input bytes.Buffer
		_ = json.Indent(&input, e.ToolInput, "", "  ") // It is part of a valid payload.
		r.kind, r.words = mcpDialog, fmt.Sprintf("%s %s MCP Server %s", e.MCP.Tool, e.MCP.Server, e.ToolInput)
		r.asks = question.Question{Text: mcpQuestion(e.MCP.Tool, e.MCP.Server), Detail: input.String()}
	case e.Tool == formDialog && len(r.input.Questions) > 0:
		r.kind, r.words = formDialog, string(e.ToolInput)
	case e.Tool == planDialog:
		name := strings.TrimSpace(r.input.Plan)
		path := fspath.From(dir, name)
		if !fspath.Holds(fspath.Real(plans), fspath.Real(path)) {
			path = fspath.From(plans, name)
		}
		if plan, err := os.ReadFile(path); err == nil {
			r.kind, r.words, r.asks = planDialog, string(plan), question.Question{Plan: string(plan)}
		}
	}
}

func mcpQuestion(tool, server string) string {
	return fmt.Sprintf(`Allow execution of MCP tool "%s" from server "%s"?`, tool, server)
}

// notify fills in a request from the details of its dialog. These have what would
// be done, even if one of the person's hooks has changed the call.
func (rs *requests) notify(d details) {
	// call returns the call that the details are of, or else a new one.
	call := func(fits func(*request) bool) (r *request) {
		if at := slices.IndexFunc(rs.open, func(r *request) bool { return r.kind == "" && fits(r) }); at >= 0 {
			r = rs.open[at]
		} else {
			r = rs.add("")
		}
		r.kind = d.Type
		return r
	}
	switch d.Type {
	case execDialog:
		r := call(func(r *request) bool { return r.input.Command == d.Command })
		r.asks = question.Question{Text: "Run this command?", Command: d.Command}
		if r.input.Dir != "" {
			r.asks.Detail = "In the folder " + r.input.Dir
		}
	case editDialog:
		r := call(func(r *request) bool { return filepath.Base(r.input.File) == filepath.Base(d.FilePath) })
		r.words = d.OriginalContent + d.NewContent
		r.asks = question.Question{
			Text: "Apply this change to " + d.FilePath + "?",
			Diff: agent.UnifiedDiff(d.FilePath, d.OriginalContent, d.NewContent),
		}
	case infoDialog:
		r := call(func(*request) bool { return false })
		r.asks = question.Question{Text: d.Title, Detail: d.Prompt}
		if len(d.URLs) > 0 {
			r.asks.Detail += "\nURLs to fetch:\n- " + strings.Join(d.URLs, "\n- ")
		}
		r.words = r.asks.Detail + " Do you want to proceed"
	}
}

// forgetSeen is called when no dialog shows any more. No hook tells of a call that was refused.
func (rs *requests) forgetSeen() {
	rs.open = slices.DeleteFunc(rs.open, func(r *request) bool { return r.seen })
	rs.shown = nil
}

// find returns the requests that a dialog may be about. It returns one only if that is certain.
func (rs *requests) find(d dialog) []*request {
	if d.kind == "" {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(rs.open), func(r *request) bool { return r.kind != d.kind })
	if r := rs.shown; r != nil && r.kind == d.kind && d.at(r.place) {
		// A dialog may still show when its call has ended, and the pane may have become too narrow to tell.
		ended := len(found) == 0 && d.kind != execDialog
		if ended || d.whole && r.fits(d) {
			return []*request{r}
		}
	}
	// Gemini renders Markdown in the other kinds, which may add words of its own.
	if len(found) > 1 || d.kind == execDialog {
		found = slices.DeleteFunc(found, func(r *request) bool { return !r.fits(d) })
	}
	for _, r := range found {
		r.seen = true
	}
	found = slices.CompactFunc(found, func(a, b *request) bool { return a.words == b.words && a.asks.Same(b.asks) })
	if len(found) == 1 {
		rs.shown, found[0].place = found[0], cmp.Or(d.place, found[0].place)
	}
	return found
}

// fits reports whether all that the dialog quotes is in the request.
func (r *request) fits(d dialog) bool {
	var quoted []string
	switch paragraphs := d.paragraphs(); d.kind {
	case execDialog:
		return r.fitsCommand(d)
	case editDialog:
		quoted = d.code()
	case mcpDialog:
		if !strings.HasSuffix(squeezed(d.rows...), squeezed(r.asks.Text)) {
			return false
		}
		quoted = slices.DeleteFunc(paragraphs, func(p string) bool { return !strings.HasPrefix(p, "? ") })
	default:
		quoted = d.body()
	}
	return !slices.ContainsFunc(strings.FieldsFunc(oneLine(quoted...), isNoLetter), func(word string) bool {
		return !strings.Contains(r.words, word)
	})
}

// fitsCommand compares the command, and the dialog's title, which has the start of that or of its description.
func (r *request) fitsCommand(d dialog) bool {
	title, titled := strings.CutPrefix(squeezed(cmp.Or(d.rows...)), "?Shell")
	title, cut := strings.CutSuffix(title, "…")
	heads := func(text string) bool {
		line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		return squeezed(line) == title || squeezed(text) == title || cut && strings.HasPrefix(squeezed(text), title)
	}
	command := agent.Letters(r.asks.Command)
	return (!titled || heads(r.asks.Command) || heads(r.input.Description)) &&
		!slices.ContainsFunc(d.code(), func(row string) bool { return !strings.Contains(command, agent.Letters(row)) })
}

// body returns the first paragraph that a dialog quotes, which comes after its title and any row of names.
func (d dialog) body() []string {
	if d.reviews() || !d.whole {
		return nil
	}
	rows := slices.DeleteFunc(slices.Clone(d.rows[1:]), func(row string) bool {
		return hiddenRow.MatchString(row) || startsWith(row, []string{"? ", "←", "(Select all"})
	})
	return []string{cmp.Or(dialog{rows: rows}.paragraphs()...)}
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }
