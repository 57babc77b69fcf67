package main

// endWithSubshell does nothing: macOS has no signal for a parent's death.
func endWithSubshell() {}
