package claude

import (
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
)

// planLabel matches an option that only the dialog about a plan has.
var planLabel = lazyPattern(`^(` + changePlanLabel + `|Yes, manually approve edits|Yes, and switch to default)`)

// inferQuestion returns the report for a dialog, and the line that says what it asks. The report names no call, so
// that [tui.read] goes by the screen at each reading. It has no state while the dialog's hook may still come.
// There is no line if no hook tells what is asked.
func (t *tui) inferQuestion(waitingFor string, d dialog) (report agent.Report, heading string) {
	report = agent.Report{State: "blocked", Message: dialogReport}
	isForm := func(c openCall) bool { return c.tool == "AskUserQuestion" }
	hooked := true
	switch {
	case waitingFor == "permission prompt" && t.calls.asksOfPlan(d):
		report.Kind, report.Message, heading = "permission", planReport, planReport
	case waitingFor == "permission prompt":
		report.Kind, report.Message = "permission", longReport
		q, found := t.calls.permissionFor(longReport, d)
		heading, hooked = q.Text, found
		if q.Command != "" {
			heading += ": " + agent.Excerpt(strings.Join(strings.Fields(q.Command), " "))
		}
	case waitingFor == "input needed" && t.elicitations.any():
		report.Kind, report.Message, heading = "question", elicitationReport, elicitationReport
	case waitingFor == "input needed" && len(t.calls.where(isForm)) > 0:
		report.Kind, report.Message = "question", waitingFor
		q, found := t.calls.formFor(d)
		heading, hooked = q.Heading(), found || d.reviews()
	}
	if !hooked && t.calls.hookIsDue() {
		return agent.Report{}, ""
	}
	return report, heading
}

// asksOfPlan reports whether a permission's dialog is that about a plan. Beside other calls, only its options tell.
func (o *openCalls) asksOfPlan(d dialog) bool {
	isPlan := func(c openCall) bool { return c.tool == "ExitPlanMode" }
	others := o.where(func(c openCall) bool { return !isPlan(c) })
	hasPlanLabel := slices.ContainsFunc(d.rows, func(r row) bool { return planLabel().MatchString(r.text()) })
	return len(o.where(isPlan)) > 0 && (len(others) == 0 || hasPlanLabel)
}
