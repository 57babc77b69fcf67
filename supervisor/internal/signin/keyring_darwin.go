package signin

import (
	"os"
	"path/filepath"

	"github.com/berth/berth/launchspec"
)

// findKeyring returns the keychain of the home folder, or nil.
func findKeyring(environ launchspec.Environ) *keyring {
	folder := environ.Get("HOME")
	if _, err := os.Stat(filepath.Join(folder, "Library", "Keychains")); err != nil {
		return nil
	}
	return &keyring{launchspec.Environ{"HOME=" + folder}}
}
