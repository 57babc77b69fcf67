package doctor

import "context"

// logout has nothing to check on macOS. Closing a terminal or an ssh connection ends no pane
// there, and no setting keeps logging out of the desktop from ending them all.
func (*checker) logout(context.Context, int) {}
