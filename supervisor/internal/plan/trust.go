package plan

import (
	"fmt"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// TrustWarnings says what a project has asked for in vain, on that host or with "" here.
func TrustWarnings(host string, refusals []sidecar.TrustRefusal) (warnings []string) {
	for _, refusal := range refusals {
		warnings = append(warnings, fmt.Sprintf("withheld %s, which the project's %s asks for; to allow that, run: %s",
			strings.Join(refusal.Withheld, ", "), refusal.File, TrustCommand(host, refusal)))
	}
	return warnings
}

// TrustCommand returns the command that allows a request, from any folder.
func TrustCommand(host string, refusal sidecar.TrustRefusal) string {
	command := []string{refusal.Dir}
	if host != "" {
		command = []string{"--host", host, refusal.Dir}
	}
	return "berth trust " + launchspec.ShellJoin(command)
}

// ProxyWarnings names the proxies that pass with a password.
func ProxyWarnings(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the proxy password in %s passes, since the program needs it to reach the network; "+
		"the setting env.drop would remove it", strings.Join(names, ", "))}
}
