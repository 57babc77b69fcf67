package launchspec

import (
	"fmt"
	"strings"
)

// InstallAdvice tells a person to install the program. [Traits.Install] may be a command or a web page.
func (t Traits) InstallAdvice() string {
	switch {
	case t.Install == "":
		return "install it"
	case strings.HasPrefix(t.Install, "https://"):
		return "install it from " + t.Install
	}
	return fmt.Sprintf("install it with %q", t.Install)
}
