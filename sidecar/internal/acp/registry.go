package acp

import (
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// A registryRow is an agent of the protocol's registry, github.com/agentclientprotocol/registry.
type registryRow struct {
	// name lacks the suffix "-acp".
	name string
	// command is the program with its arguments for ACP. Variables that the registry sets for it stand in front.
	command string
	install string
	// stateFolder is as in [launchspec.Connector].
	stateFolder string
	// needs has globs for the variables that open its models or its own account, and perhaps anyProvider.
	// Where a prefix is also another program's, as GOOSE_ and NOVA_ are, it has whole names.
	needs string
}

const (
	anyProvider = "+providers"
	npm         = "npm install -g "
	github      = "https://github.com/"
)

// registryRows leaves out Claude Code, Codex, Gemini CLI and OpenCode, which have packages of their own.
var registryRows = [...]registryRow{
	{"amp", "amp-acp", npm + "amp-acp", "", "AMP_API_KEY AMP_CLI_PATH AMP_ACP_*"},
	{"antigravity", "agy_acp_server.par", "https://antigravity.google/docs/ide/extensions", ".gemini",
		"GEMINI_API_KEY GEMINI_HOME"},
	{"auggie", "AUGMENT_DISABLE_AUTO_UPDATE=1 auggie --acp", npm + "@augmentcode/auggie", ".augment", "AUGMENT_*"},
	{"autohand", "autohand --acp", npm + "autohand-cli", ".autohand", "AUTOHAND_* " + anyProvider},
	{"bob", "bob acp", npm + "@ibm/bob", ".bob", "BOB_API_KEY BOBSHELL_API_KEY"},
	{"cline", "cline --acp", npm + "cline", ".cline", "CLINE_* " + anyProvider},
	{"codebuddy", "codebuddy --acp", npm + "@tencent-ai/codebuddy-code", ".codebuddy", "CODEBUDDY_*"},
	{"copilot", "copilot --acp", npm + "@github/copilot", "", ""},
	{"copilot-server", "copilot-language-server --acp", npm + "@github/copilot-language-server", "", ""},
	{"cortex", "cortex acp serve", "https://docs.snowflake.com/en/user-guide/cortex-code/cortex-code", "", ""},
	{"corust", "corust-agent-acp", github + "Corust-ai/corust-agent-release", "", ""},
	{"cursor", "cursor-agent acp", "https://cursor.com/docs/cli/acp", ".cursor", "CURSOR_API_KEY CURSOR_AUTH_TOKEN"},
	{"devin", "devin acp", "https://docs.devin.ai/cli", "", "WINDSURF_API_KEY"},
	{"dimcode", "dimcode acp", npm + "dimcode", "", ""},
	{"dirac", "dirac --acp", npm + "dirac-cli", ".dirac", "DIRAC_* " + anyProvider},
	{"droid", "DROID_DISABLE_AUTO_UPDATE=true FACTORY_DROID_AUTO_UPDATE_ENABLED=false " +
		"droid exec --output-format acp-daemon", npm + "droid", ".factory", "FACTORY_API_KEY"},
	{"glm", "glm-acp-agent", npm + "glm-acp-agent", "", "Z_AI_API_KEY ACP_GLM_*"},
	{"goose", "goose acp", github + "block/goose", "", "GOOSE_PROVIDER* GOOSE_MODEL GOOSE_MODE " + anyProvider},
	{"grok", "grok agent stdio", npm + "@xai-official/grok", ".grok", "XAI_API_KEY GROK_CODE_XAI_API_KEY GROK_HOME"},
	{"harn", "harn serve acp", github + "burin-labs/harn", "", anyProvider},
	{"junie", "junie --acp=true", npm + "@jetbrains/junie", ".junie", "JUNIE_*"},
	{"kilo", "kilo acp", npm + "@kilocode/cli", "", ""},
	{"kimchi", "kimchi --mode acp", github + "getkimchi/kimchi", "", "KIMCHI_API_KEY"},
	{"kimi", "kimi acp", github + "MoonshotAI/kimi-cli", ".kimi", "KIMI_* OPENAI_API_KEY OPENAI_BASE_URL"},
	{"minimax", "mcode acp", npm + "@minimax-ai/code", "", "MINIMAX_API_KEY MCODE_*"},
	{"nova", "nova acp", npm + "@compass-ai/nova", "", "COMPASS_API_KEY"},
	{"pi", "pi-acp", npm + "pi-acp @earendil-works/pi-coding-agent", "", ""},
	{"poolside", "pool acp", github + "poolsideai/pool", "", "POOLSIDE_*"},
	{"qoder", "qodercli --acp", npm + "@qoder-ai/qodercli", ".qoder", "QODER_*"},
	{"qwen", "qwen --acp", npm + "@qwen-code/qwen-code", "", ""},
	{"sigit", "sigit", npm + "@smbcloud/sigit", "", "SIGIT_*"},
	{"stakpak", "stakpak acp", github + "stakpak/agent", ".stakpak", "STAKPAK_* " + anyProvider},
	{"vibe", "vibe-acp", github + "mistralai/mistral-vibe", ".vibe", "MISTRAL_API_KEY VIBE_HOME"},
}

// Registry returns the agents of the protocol's registry. berth runs what the person has installed, and
// downloads nothing. One that is also among the described agents gets the same variables as there.
func Registry(described []*agent.Agent) []*agent.Agent {
	all := make([]*agent.Agent, len(registryRows))
	for i, row := range registryRows {
		program := row.program()
		p := peer{Connector: particulars(program), kind: launchspec.ACP{Connector: program}}
		isSibling := func(a *agent.Agent) bool { return a.Kind.Name() == row.name }
		if own := slices.IndexFunc(described, isSibling); own >= 0 {
			p.sibling, program.Needs = described[own], described[own].Kind.Needs(nil)
		}
		all[i] = p.agent()
	}
	return all
}

func (row registryRow) program() *launchspec.Connector {
	program := &launchspec.Connector{
		Name: row.name + "-acp", Install: row.install, StateFolder: row.stateFolder, FromRegistry: true,
	}
	words := strings.Fields(row.command)
	for strings.Contains(words[0], "=") {
		program.Defaults, words = append(program.Defaults, words[0]), words[1:]
	}
	program.Command, program.ACPArgs = words[0], words[1:]
	needs, hasAny := strings.CutSuffix(row.needs, anyProvider)
	program.Needs, program.AnyProvider = strings.Fields(needs), hasAny
	return program
}
