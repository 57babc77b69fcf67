package doctor

import "context"

// logout has nothing to ask: on macOS, closing a terminal or an ssh connection
// ends no pane, and nothing keeps logging out of the desktop from ending all.
func (*exam) logout(context.Context, int) {}
