package hosts

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Failure is a channel that could not be opened, with what the person can do about it.
type Failure struct {
	Cause *Unreachable
	Next  string
}

func (f *Failure) Error() string { return f.Cause.Error() + "; " + f.Next }

func (f *Failure) Unwrap() error { return f.Cause }

// reasonOf returns an error's text without the words that name the host.
func reasonOf(err error) string {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Cause.Reason + "; " + failure.Next
	}
	if unreachable, ok := errors.AsType[*Unreachable](err); ok {
		return unreachable.Reason
	}
	return err.Error()
}

// A remedy is the next step after a line that matches its pattern. In next, @COMMAND@ stands for the host's command,
// and @SETTING@ for the setting that has it.
type remedy struct{ pattern, next string }

const (
	moveHome = `add "env", "BERTH_HOME=FOLDER" to the end of @SETTING@`
	// moveHomeOnECS takes its place where the host's command must be a single argument.
	moveHomeOnECS = `set BERTH_HOME to another folder in the container's environment`
	// runByHand is the next step when no remedy matches.
	runByHand = `see that "@COMMAND@ true" runs without asking for anything, or correct @SETTING@`
)

// beforeShell has the faults of the command itself. The first that matches any line counts.
var beforeShell = []remedy{
	// ssh
	{`Host key for .* has changed|REMOTE HOST IDENTIFICATION HAS CHANGED`,
		`if its owner confirms the new key, remove the old one with "ssh-keygen -R HOSTNAME", and run ` +
			`"@COMMAND@ true" in a terminal`},
	{`Host key verification failed`, `run "@COMMAND@ true" once in a terminal, to check and accept its key`},
	{`UNPROTECTED PRIVATE KEY FILE|Bad owner or permissions on|Permissions \d+ for .* are too open`,
		`run "chmod 600" on that file`},
	{`Too many authentication failures`, `name the key with IdentityFile and "IdentitiesOnly yes" in ~/.ssh/config`},
	{`Permission denied \(.*(password|keyboard-interactive)`,
		`berth cannot type a password, a passphrase or a code: load your key with "ssh-add", or ` +
			`set ControlMaster and ControlPersist in ~/.ssh/config and log in once yourself`},
	{`Permission denied \(`, `berth cannot type a passphrase: load your key with "ssh-add", and check the ` +
		`user name and that the host has the key`},
	{`Cannot execute command-line and remote command`, `add "-oRemoteCommand=none" after ssh in @SETTING@`},
	{`Could not request local forwarding|remote port forwarding failed`,
		`add "-oClearAllForwardings=yes" after ssh in @SETTING@`},
	// docker
	{`input device is not a TTY|cannot attach stdin to a TTY`, `use -i without -t in @SETTING@`},
	{`Cannot connect to the Docker daemon|failed to connect to the docker API`,
		`start Docker, or check "docker context ls"`},
	{`permission denied while trying to connect to the [Dd]ocker`, `give your user access to Docker's socket`},
	{`No such container|[Cc]ontainer .* is (not running|paused)`,
		`start the container, or put a name from "docker ps" in @SETTING@`},
	// kubectl
	{`\(NotFound\)|completed pod`, `put a running pod from "kubectl get pods", and its namespace, in @SETTING@`},
	{`\(Forbidden\)`, `ask for the right to get pods and to create pods/exec in that namespace`},
	{`Unauthorized|You must be logged in`, `sign in to the cluster again`},
	{`exec \[POD\] \[COMMAND\] is not supported`, `end @SETTING@ with "--"`},
	{`Unable to connect to the server|connection to the server .* was refused`,
		`check the network, and "kubectl config current-context"`},
	// aws
	{`SessionManagerPlugin is not found`, `install AWS's session-manager-plugin`},
	{`Unable to locate credentials|ExpiredToken|[Tt]oken has expired|SSO session .* expired`,
		`sign in, as with "aws sso login", and run "berth host connect @NAME@"`},
	{`execute command was not enabled`, `start the task again with --enable-execute-command`},
	{`TargetNotConnectedException`, `check that the task runs, and that its role allows the ssmmessages actions`},
	{`AccessDeniedException`, `ask for the right ecs:ExecuteCommand on that task`},
	{`Unknown options:.* sh\b|arguments are required: --command`, `end @SETTING@ with "--command"`},
	// Any command
	{`Could not resolve hostname|no such host`, `check the name in @SETTING@ and ~/.ssh/config, and your VPN`},
	{`Connection refused`, `check the port, and that the server runs there`},
	{`timed out|No route to host|Network is unreachable`, `check that the host is up, and your network or VPN`},
	{`\bsh\S*: .*(not found|[Nn]o such file)|not found: sh$|account is currently not available`,
		`berth needs sh there; use an image or an account that has a shell`},
	{`(?i)(password|passphrase|verification code)[^:]*:$`,
		`berth cannot answer a prompt; make "@COMMAND@ true" run without one`},
}

// afterShell has the faults of the host.
var afterShell = []remedy{
	{`No space left on device|[Qq]uota exceeded`, `free some space there, or ` + moveHome},
	{`Read-only file system|(mkdir|create).*(Permission denied|Not a directory)`,
		`berth needs a folder that it can write; ` + moveHome},
	{`Permission denied|Operation not permitted`, `that folder may be mounted noexec; to use another, ` + moveHome},
	{`\b(uname|head|base64|sha256sum|mkdir|chmod|mv|cat): .*not found`, `install that program there`},
}

// farewell matches what a command prints after any session, which explains nothing.
var farewell = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((Shared c|C)onnection to .* closed\.|Exiting session with sessionId|` +
		`command terminated with exit code)`)
})

// explain picks the line of a command's output that best says what failed, and the next step if one is known.
func explain(lines []string, remedies []remedy) (cause, next string) {
	lines = slices.DeleteFunc(slices.Clone(lines), farewell().MatchString)
	slices.Reverse(lines) // Unlike the first lines, the last is seldom a banner.
	for _, remedy := range remedies {
		if i := slices.IndexFunc(lines, regexp.MustCompile(remedy.pattern).MatchString); i >= 0 {
			return shorten(lines[i]), remedy.next
		}
	}
	if len(lines) == 0 {
		return "", ""
	}
	return shorten(lines[0]), ""
}

func shorten(line string) string {
	const most = 500
	return strings.TrimSuffix(strings.ToValidUTF8(line[:min(len(line), most)], ""), ".")
}
