package model

import "strings"

var pi = &agent{
	mcp:   func(server, tool string) string { return strings.ReplaceAll("mcp__"+server+"__"+tool, "-", "_") },
	shell: openCode.shell,
	write: func(path, content string) block { return fields{"path": path, "content": content}.to("write") },
}

var kilo = &agent{
	notes: []string{"<system-reminder>", "\n\n<environment_details>"},
	mcp:   openCode.mcp,
	shell: openCode.shell,
	write: openCode.write,
	plan:  openCode.plan,
}
