// Package agent defines what a sidecar needs to know about an agent CLI. Each agent's
// own package fills in an [Agent], and the package agents lists them all.
package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/trust"
)

// An Agent describes one agent CLI. Kind, Prepare and the driver for each of the kind's
// lanes are required. Any other field may be left out, and its comment says what that means.
type Agent struct {
	// Kind is the pure part: the name, the command, the arguments and the spec.
	Kind launchspec.Kind
	// Versions has the versions that berth is tested with. If it is zero, none is checked.
	Versions Versions
	// Lacks has the features that do not work with it, and MayLack those that depend on what it offers at run time.
	Lacks, MayLack []Feature
	// Connector is the same agent in the ACP lane, or nil. Its kind is the twin of Kind.
	Connector *Agent

	// Prepare checks a launch against the agent's files, and may refuse it. It changes nothing.
	// A new conversation comes with a made-up id, which an agent that picks its own ids clears.
	// A conversation that comes from the ACP lane has an id, and no transcript path.
	Prepare func(Request) (Prepared, error)
	// Check, if set, returns the error with which Terminal would refuse the launch. It changes nothing.
	Check func(Request) error

	// Terminal returns the driver for the terminal lane. It is called before the program starts, and
	// an error refuses the launch. The driver's Exited is called even if the program fails to start.
	Terminal func(TerminalLaunch) (*Driver, error)
	// Chat returns the driver for the chat lane, where the agent speaks its own protocol over pipes.
	Chat func(ChatLaunch) *Driver
	// ACP returns the driver for the ACP lane.
	ACP func(ACPLaunch) *Driver
	// BeforeACP, if set, is called before the program starts in the ACP lane. It may still change
	// the rendered launch's Env and Session, and an error refuses the launch.
	BeforeACP func(Request, *launchspec.Launch) (Upkeep, error)

	// Config tells what the agent's own configuration asks for.
	Config Config
	// Transcripts reads the agent's conversations. If it is nil, there is no history, undo or fork.
	Transcripts *Transcripts

	// ChecksResumeItself is set if only the running agent can tell whether it still has a conversation.
	// A resume then waits until the agent is ready, so that a refusal reaches whoever asked.
	ChecksResumeItself bool
	// RefetchesTools is set if the agent fetches a server's tools again when told that they have changed.
	// A turn then waits longer for that.
	RefetchesTools bool
	// DropsFailedTurns is set if the agent takes a turn that has failed out of its conversation.
	DropsFailedTurns bool
	// RunsCLIAsChild is set for a connector that starts the agent's own CLI as a child process.
	RunsCLIAsChild bool
	// RecoverFiles, if set, puts back what the agent saved among a launch's files, when the driver's
	// Exited did not get to do that. It is also called for folders that another agent has used.
	RecoverFiles func(filesDir string) error
}

// Upkeep looks after what [Agent.BeforeACP] has set up. Either function may be nil.
type Upkeep struct {
	// Output is called whenever the agent has written something, and must not block.
	Output func()
	// Exited is called once the agent's processes are gone, or have failed to start.
	Exited func()
}

// A Request is a launch that an agent is asked to prepare.
type Request struct {
	launchspec.Plan
	// Environ is the launcher's environment, before the scrub.
	Environ launchspec.Environ
	// Relaunch is set if the pane has run this program before.
	Relaunch bool
}

// Prepared is a launch that is ready to render.
type Prepared struct {
	Plan launchspec.Plan
	// Conversation is the one that the agent will run, as far as is known. It differs from
	// the plan's when the person's arguments choose the conversation.
	Conversation launchspec.Conversation
	Warnings     []string
}

// Config reads an agent's own configuration. A function that is nil finds nothing.
type Config struct {
	// Variables finds the environment variables that the configuration refers to.
	trust.Variables
	// ServerFiles returns the files from which the agent takes MCP servers when it runs in dir.
	ServerFiles func(dir string, environ launchspec.Environ) []string
	// ProviderKeys returns globs for the variables that hold the key of the person's model provider.
	// These pass even if the pane that opens the agent lacks them. So it must not read a project's
	// files or a launch's arguments, which an agent can write. A profile's arguments are the person's.
	ProviderKeys func(environ launchspec.Environ, profileArgs []string) []string
	// HooksOff names what keeps the agent from running berth's hooks, or returns "".
	HooksOff func(launchspec.Plan, launchspec.Environ) (cause string)
	// OwnHooks says where the person has hooks of their own.
	OwnHooks func(launchspec.Plan, launchspec.Environ) OwnHooks
	// Untrusted is for an agent that asks whether to trust a folder only in its own interface. In the
	// other lanes it would run any project's hooks and servers, with its key in their environment.
	// It returns a warning if the project's settings must therefore be skipped, and otherwise "".
	Untrusted func(launchspec.Plan, launchspec.Environ) (warning string)
}

// OwnHooks says where an agent may run hooks of the person's, such as a formatter.
type OwnHooks struct {
	// Tools is set for hooks around tool calls, and Stop for those at the end of a turn.
	Tools, Stop bool
}

// Versions is the range of an agent's versions that berth is tested with. It is zero
// for an agent that berth has never run.
type Versions struct {
	Oldest string `json:"oldest"`
	Newest string `json:"newest"`
}

// Only returns the range of one version.
func Only(version string) Versions { return Versions{version, version} }

func (v Versions) String() string {
	if v.Oldest == v.Newest {
		return v.Newest
	}
	return v.Oldest + " to " + v.Newest
}

// Compare returns -1 for a version that is older than the range, 1 for a newer one, and otherwise 0.
func (v Versions) Compare(version string) int {
	numbers := func(version string) (all []int) {
		for part := range strings.SplitSeq(version, ".") {
			number, _ := strconv.Atoi(part)
			all = append(all, number)
		}
		return all
	}
	if slices.Compare(numbers(version), numbers(v.Oldest)) < 0 {
		return -1
	}
	return max(slices.Compare(numbers(version), numbers(v.Newest)), 0)
}

// Untested says that a program's version is outside the range, or is "" if it is not.
func (v Versions) Untested(program, version string) string {
	if version == "" || v.Compare(version) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is version %s, and berth is tested with %s", program, version, v)
}

// VersionIn returns the version in what a program prints for --version, or "".
func VersionIn(output string) string { return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(output) }
