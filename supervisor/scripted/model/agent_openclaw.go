package model

var openClaw = &agent{
	notes: []string{"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"},
	stamp: "]\n\n", // That ends the time and the working folder.
	mcp:   openCode.mcp,
	shell: func(command string) block { return fields{"command": command}.to("exec") },
}
