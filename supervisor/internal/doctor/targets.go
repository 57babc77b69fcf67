package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/settings"
)

// targets checks what can be told of each without reaching it.
func (e *exam) targets(config settings.Settings) {
	for _, name := range slices.Sorted(maps.Keys(config.Targets)) {
		target, check, mend := config.Targets[name], "target "+name, fmt.Sprintf("correct [targets.%s]", name)
		hosted := target.Host != "" && target.Host != settings.Local
		err := target.Check()
		if err == nil && hosted {
			_, err = config.Host(target.Host)
		}
		missing := slices.IndexFunc(target.Roots, func(root string) bool {
			info, err := os.Stat(root)
			return err != nil || !info.IsDir()
		})
		switch address, _ := credential.ParseURL(target.URL); {
		case err != nil:
			e.warn(check, err.Error(), mend)
		case address != nil && address.Scheme != "https" && !credential.IsLoopback(address):
			e.warn(check, "its bearer and its files cross the network in the clear", "use an https URL")
		case address != nil:
			e.ok(check, "at "+credential.Origin(address))
		case len(target.Roots) == 0:
			e.warn(check, "it offers no files, because it declares no roots", mend)
		case !hosted && missing >= 0:
			e.warn(check, "there is no folder "+target.Roots[missing], mend)
		default:
			e.ok(check, fmt.Sprintf("%q on %s", target.Roots, cmp.Or(target.Host, "this machine")))
		}
	}
}
