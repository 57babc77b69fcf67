package signin

import (
	"net/url"
	"os"
	"path/filepath"

	"github.com/berth/berth/launchspec"
)

// findKeyring returns the session's bus, on which a keyring may listen, or nil. The library would start a bus.
func findKeyring(environ launchspec.Environ) *keyring {
	const variable = "DBUS_SESSION_BUS_ADDRESS"
	address := environ.Get(variable)
	if socket := filepath.Join(environ.Get("XDG_RUNTIME_DIR"), "bus"); address == "" && filepath.IsAbs(socket) {
		if _, err := os.Stat(socket); err == nil {
			address = "unix:path=" + (&url.URL{Path: socket}).EscapedPath()
		}
	}
	if address == "" || address == "autolaunch:" {
		return nil
	}
	return &keyring{launchspec.Environ{variable + "=" + address}}
}
