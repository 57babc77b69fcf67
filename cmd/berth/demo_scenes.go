package main

import "github.com/berth/berth/fixtures/simulator"

// demoSettings lets the agent work without asking.
const demoSettings = `mcp.approve = "all"
profiles.claude.args = ["--allowedTools=Bash"]
profiles.reviewer = {command = "berth", grant = "manage"}
`

// demoProject makes a small repository, with a file that git ignores and commands for its worktrees.
const demoProject = `git init -q; git symbolic-ref HEAD refs/heads/main
git config user.name demo; git config user.email demo@example.com
echo .env | tee .gitignore >.worktreeinclude; echo SHOP=demo >.env
cat >.berth.toml <<'END'
[worktree]
setup = 'echo "PORT=$BERTH_PORT" >>.env; cat .env'
check = "grep 'total = 0' cart.js"
END
git add .; git commit -qm 'Start the shop'`

// A scene is a remark, and the commands that demonstrate it.
type scene struct {
	remark   string
	needsGit bool
	commands [][]string
}

// demoReview is what the demo does on the screen of "berth review", in a pane: the keys that it presses, and the
// text that it then waits for. It shows the screen that has the comment.
var demoReview = []struct {
	keys  []string
	await string
	show  bool
}{
	{await: "total"},
	{keys: []string{"G", "c", "An empty cart costs nothing.", "Enter"}, await: "s send", show: true},
	{keys: []string{"s", "y"}, await: "Sent"},
}

func demoScenes() []scene {
	ask := func(text string) []string { return []string{"prompt", "demo", text, "--wait"} }
	return []scene{
		{remark: "Start an agent. It gets its provider's key, but not the GITHUB_TOKEN in this shell.",
			commands: [][]string{
				{"run", "-d", "--name", "demo", "claude"},
				{"run", "-d", "--name", "other", "shell"},
			}},
		{remark: "It has tools for its own pane, from berth's MCP server.", commands: [][]string{
			ask("Which tabs are there?"), ask("Split your pane."), {"ls"},
		}},
		{remark: "A turn goes wrong. Take it back, with what it did to the files.",
			needsGit: true, commands: [][]string{
				ask("Write the notes."), ask("Tidy up."), {"diff", "demo"}, {"undo", "-d", "demo", "--files"},
			}},
		{remark: "Fork the conversation, to try two ideas side by side.", commands: [][]string{
			{"fork", "-d", "demo", "--split"}, {"prompt", "p4", "Try another way.", "--wait"}, {"history", "demo"},
		}},
		{remark: "The panes outlive the supervisor. The next one adopts them.", commands: [][]string{
			{"supervisor", "status"}, {"supervisor", "restart"}, ask("Which tabs are there now?"),
		}},
		{remark: "Every launch reads the settings. Turn the tools off, and resume the conversation.",
			commands: [][]string{
				{"config", "set", "mcp.enabled", "false"}, {"stop", "demo"}, {"resume", "-d", "demo"},
				ask("Split your pane again."),
			}},
		{remark: "Give an agent a task. It gets a branch and a worktree, with the project's .env and set-up.",
			needsGit: true, commands: [][]string{
				{"trust", "--yes"}, {"new", "-d", "cart", "Add a cart page"}, {"wait", "cart", "--state", "idle"},
			}},
		{remark: "Read its work, and comment on a line. The comment goes to the agent.",
			needsGit: true, commands: [][]string{{"review", "cart"}, {"wait", "cart", "--state", "idle"}}},
		{remark: "Check the result, land it, and clean up.", needsGit: true, commands: [][]string{
			{"diff", "cart", "--all"}, {"merge", "cart", "--rm"},
		}},
	}
}

func demoScript() []simulator.Cue {
	return []simulator.Cue{
		{Prompt: "Add a cart", Tool: "Bash", Input: `{"command":"echo 'export const total = 1' >cart.js"}`},
		{Prompt: "costs nothing", Tool: "Bash", Input: `{"command":"echo 'export const total = 0' >cart.js"}`},
		{Prompt: "Which tabs", Tool: "mcp__berth__list_tabs", Input: "{}"},
		{Prompt: "Split your pane", Tool: "mcp__berth__split_pane", Input: "{}"},
		{Prompt: "Write the notes", Tool: "Bash", Input: `{"command":"echo 'Keep this.' >notes.txt; echo Written."}`},
		{Prompt: "Tidy up", Tool: "Bash", Input: `{"command":"rm notes.txt; echo Tidied."}`},
	}
}
