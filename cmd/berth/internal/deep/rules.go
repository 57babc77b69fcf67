package deep

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
)

// advice ends a refusal.
const advice = "to check the agent, use a profile whose command is the agent itself"

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// anyAgentsVariable matches the variables that lead any agent to a home, a keyring, a key or a server.
	anyAgentsVariable = pattern(`^(HOME|XDG_(CONFIG|DATA|STATE)_HOME|DBUS_SESSION_BUS_ADDRESS|` +
		`(?i:(https?|all)_proxy)|\w+_(API_KEY|BASE_URL))$`)
	// accountWord matches those among an agent's own variables that do.
	accountWord = pattern(`(^|_)(KEY|TOKEN|O?AUTH|CREDENTIALS|URL|HOST|ENDPOINT|SOCKET|` +
		`MODEL|PROVIDER|PROFILE|USE|CONFIG|SETTINGS|HOME|DIR)(_|$)`)
	// harmlessFolder matches the exceptions: the folders of a cache, and of certificates.
	harmlessFolder = pattern(`_(CACHE|CERT)_(HOME|DIR)$`)
	// accountOption matches the name of an option that does, as a flag or as in "-c model_provider=NAME".
	accountOption = pattern(
		`^(-m$|--oss$|(--|-c)?[a-z_.-]*(model|provider|profile|settings|config|key|auth|url|remote))`)
	// accountSetting matches a key of a settings file that does.
	accountSetting = pattern(`(?i)api_?key|base_?url|auth_?token|provider|_USE_|selectedType|enforcedType|_proxy`)
	assignment     = pattern(`^[A-Za-z_]\w*=`)
)

// elsewhere has the programs that run a command on another machine, in a container or as another user. The
// agent would then have the home that it has there.
var elsewhere = []string{
	"ssh", "mosh", "docker", "podman", "nerdctl", "kubectl", "devcontainer", "distrobox", "toolbox", "flatpak",
	"limactl", "orb", "sudo", "doas", "su", "systemd-run",
}

// rules tell what could take one kind of agent to the person's account.
type rules struct {
	// own has globs for the variables that the agent reads.
	own []string
}

func rulesFor(kind launchspec.Kind) rules { return rules{kind.Needs(nil)} }

// leadsToAccount reports whether a variable can choose the agent's home, key, provider or model.
func (r rules) leadsToAccount(name string) bool {
	return anyAgentsVariable().MatchString(name) ||
		launchspec.Matches(r.own, name) && accountWord().MatchString(name) && !harmlessFolder().MatchString(name)
}

// accountOptionIn returns the name of the first option that can choose a provider, a model or a file of
// settings, or "". It never returns a value, which may be a secret.
func accountOptionIn(words []string) string {
	for _, word := range words {
		name, _, hasValue := strings.Cut(word, "=")
		if (hasValue || strings.HasPrefix(name, "-")) && accountOption().MatchString(name) {
			return name
		}
	}
	return ""
}

// checkSystemFiles refuses if the machine's own settings for the agent name a provider or a key. They override
// those of any home.
func checkSystemFiles(globs []string) error {
	for _, glob := range globs {
		paths, _ := filepath.Glob(glob)
		for _, path := range paths {
			content, _ := os.ReadFile(path) // The agent cannot read it either.
			if accountSetting().Match(content) {
				return fmt.Errorf("%s chooses a provider or a login for every user of this machine, so the agent "+
					"would not keep to the scripted model", path)
			}
		}
	}
	return nil
}

func runsElsewhere(program string) bool { return slices.Contains(elsewhere, filepath.Base(program)) }
