package deep

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/scripted/offline"
)

// An installation is the little of the person's that it takes to start their agent from another home.
type installation struct {
	// Argv starts the agent, and has none of the agent's own arguments.
	Argv []string
	// Environ has PATH, and the variables that say where programs are installed.
	Environ launchspec.Environ
	// Links has the target of each link to make, by its path below the throw-away folder.
	Links map[string]string
}

// examine works out how to start a profile's agent. It refuses a profile with which the agent might use
// the person's account.
func examine(program supervisor.Program, setup offline.Setup, dir string) (installation, error) {
	argv, err := startingWords(program, dir)
	if err != nil {
		return installation{}, err
	}
	if err := checkSystemFiles(setup.SystemFiles); err != nil {
		return installation{}, err
	}
	theirs := program.Environ
	var folders []string
	for _, folder := range filepath.SplitList(theirs.Get("PATH")) {
		folders = append(folders, absolute(dir, folder))
	}
	found := installation{Argv: argv, Links: map[string]string{}}
	found.Environ = launchspec.Environ{"PATH=" + strings.Join(folders, ":")}

	reader := scriptReader{rules: rulesFor(program.Kind), environ: theirs, dir: dir}
	if err := reader.readText("the profile's command", strings.Join(argv[1:], " ")+` "$@"`); err != nil {
		return installation{}, err
	}
	programs := []string{argv[0]}
	for _, name := range setup.ProgramVariables {
		if path, err := sidecar.LookPath(theirs.Get(name), theirs, dir); err == nil {
			found.Environ, programs = found.Environ.With(name, path), append(programs, path)
		}
	}
	for _, path := range programs {
		if err := reader.readProgram(path); err != nil {
			return installation{}, err
		}
	}
	for _, path := range reader.inHome {
		found.link(filepath.Join(homeFolder, path), filepath.Join(theirs.Get("HOME"), path))
	}
	found.addVersionManagers(theirs, dir)
	if reader.runsNPM || slices.Contains(npmCommands, filepath.Base(argv[0])) {
		found.addNPMCache(theirs)
	}
	return found, nil
}

// runners are the commands that take the program to run as an argument.
var runners = []string{
	"npx", "npm", "pnpx", "pnpm", "yarn", "bunx", "bun", "node", "deno", "mise", "asdf", "volta", "fnm", "nodenv",
	"env", "nice", "sh", "bash", "zsh",
}

// startingWords returns the profile's command with the arguments that lead to the agent, as in "npx -y PACKAGE".
// The arguments after those are the agent's own, and may choose a provider, so they are left out.
func startingWords(program supervisor.Program, dir string) ([]string, error) {
	command, agent, args := filepath.Base(program.Path), program.Kind.Traits().Command, program.Args
	isOperand := func(word string) bool { return !strings.HasPrefix(word, "-") && !assignment().MatchString(word) }
	if !slices.Contains(runners, command) {
		isAgent := func(word string) bool { return filepath.Base(word) == agent }
		if command != agent && slices.ContainsFunc(args, isAgent) {
			return nil, fmt.Errorf("the profile starts %s through %s, which may give it your keys or run it "+
				"elsewhere; %s", agent, command, advice)
		}
		return []string{program.Path}, nil
	}
	// Only the first word of a name is looked for, as a package or a folder may be named otherwise.
	name, _, _ := strings.Cut(agent, "-")
	last := slices.IndexFunc(args, func(word string) bool {
		return isOperand(word) && (strings.Contains(word, name) || isFile(absolute(dir, word)))
	})
	if last < 0 {
		return nil, fmt.Errorf("none of the arguments that the profile gives %s names %s; %s", command, agent, advice)
	}
	words := append([]string{program.Path}, args[:last+1]...)
	if path := absolute(dir, args[last]); isFile(path) {
		words[last+1] = path
	}
	return words, nil
}

// A managerFolder is where a version manager keeps its programs or its choice among them.
type managerFolder struct {
	// variable moves the folder. Otherwise it is in the folder that base names, or at inHome.
	variable, base, inHome string
}

var managerFolders = []managerFolder{
	{"ASDF_DATA_DIR", "", ".asdf"},
	{"MISE_DATA_DIR", "XDG_DATA_HOME", ".local/share/mise"},
	{"MISE_CONFIG_DIR", "XDG_CONFIG_HOME", ".config/mise"},
	{"FNM_DIR", "XDG_DATA_HOME", ".local/share/fnm"},
	{"VOLTA_HOME", "", ".volta"},
	{"NVM_DIR", "", ".nvm"},
	{"NODENV_ROOT", "", ".nodenv"},
	{"PROTO_HOME", "", ".proto"},
	{"BUN_INSTALL", "", ".bun"},
}

// managerVariables pick a version, or let a program find its libraries.
var managerVariables = []string{
	"ASDF_DIR", "ASDF_*_VERSION", "MISE_*_VERSION", "NODENV_VERSION", "PNPM_HOME", "LD_LIBRARY_PATH", "NIX_LD",
	"NIX_LD_LIBRARY_PATH",
}

// addVersionManagers lets a shim find the same program as it does in the person's home and folder.
func (in *installation) addVersionManagers(theirs launchspec.Environ, dir string) {
	for _, name := range theirs.Names() {
		if launchspec.Matches(managerVariables, name) {
			in.Environ = in.Environ.With(name, theirs.Get(name))
		}
	}
	for _, folder := range managerFolders {
		parent := theirs.Folder(folder.base, filepath.Dir(folder.inHome))
		path := cmp.Or(theirs.Get(folder.variable), filepath.Join(parent, filepath.Base(folder.inHome)))
		if in.link(filepath.Join(homeFolder, folder.inHome), path) {
			in.Environ = in.Environ.With(folder.variable, path)
		}
	}
	for _, name := range []string{".tool-versions", ".node-version", ".nvmrc"} {
		in.link(filepath.Join(homeFolder, name), filepath.Join(theirs.Get("HOME"), name))
		above := dir
		for !in.link(name, filepath.Join(above, name)) && above != filepath.Dir(above) {
			above = filepath.Dir(above)
		}
	}
}

var npmCommands = []string{"npx", "npm"}

// addNPMCache lets npx run a package that it has fetched before.
func (in *installation) addNPMCache(theirs launchspec.Environ) {
	cache := theirs.Folder("npm_config_cache", ".npm")
	for _, name := range []string{"_npx", "_cacache"} {
		in.link(filepath.Join(homeFolder, ".npm", name), filepath.Join(cache, name))
	}
	in.Environ = in.Environ.With("npm_config_offline", "true")
}

// link adds a link, and reports whether its target exists.
func (in *installation) link(path, target string) bool {
	if _, err := os.Stat(target); err != nil || !filepath.IsAbs(target) {
		return false
	}
	in.Links[path] = target
	return true
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// within reports whether a path is that folder, or below it.
func within(folder, path string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsAbs(folder) && filepath.IsLocal(rest)
}
