package chat

// A Step is one entry of an agent's plan.
type Step struct {
	Text        string
	Begun, Done bool
}

// Plan shows the agent's plan as it stands now, a line for each step.
func (v *View) Plan(steps []Step) {
	v.update(func() {
		v.turnTo(nobody)
		for _, step := range steps {
			switch text := oneLine(step.Text); {
			case step.Done:
				v.finish(row{{faint, "[x] " + text}})
			case step.Begun:
				v.finish(row{{accent, "[>] "}, {bold, text}})
			default:
				v.finish(row{{plain, "[ ] " + text}})
			}
		}
	})
}
