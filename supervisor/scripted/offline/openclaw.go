package offline

import (
	"fmt"
	"path/filepath"
	"strconv"
)

const openClawConfig = `{
  "gateway": {
    "mode": "local", "bind": "loopback", "port": %d, "controlUi": {"enabled": false},
    "auth": {"mode": "token", "token": "${OPENCLAW_GATEWAY_TOKEN}"}
  },
  "discovery": {"mdns": {"mode": "off"}},
  "update": {"checkOnStart": false},
  "plugins": {"enabled": false},
  "logging": {"file": %q},
  "tools": {"exec": {"host": "gateway", "mode": "ask"}},
  "agents": {"defaults": {
    "model": {"primary": "scripted/scripted"}, "skipBootstrap": true, "heartbeat": {"every": "0m"}
  }},
  "models": {
    "catalogRefresh": {"enabled": false},
    "providers": {"scripted": {
      "api": "anthropic-messages", "baseUrl": %q, "apiKey": %q, "models": [{"id": "scripted", "name": "scripted"}]
    }}
  }
}
`

// OpenClaw writes <home>/.openclaw/openclaw.json, and returns the variables for "openclaw acp" and for
// "openclaw gateway run". The caller starts the gateway, which listens on that port of loopback.
func OpenClaw(home, modelURL string, port int) (env []string, err error) {
	folder := filepath.Join(home, ".openclaw")
	config := fmt.Appendf(nil, openClawConfig, port, filepath.Join(folder, "log"), modelURL, Key)
	if err := writeFile(filepath.Join(folder, "openclaw.json"), config); err != nil {
		return nil, fmt.Errorf("set OpenClaw up for an offline start: %w", err)
	}
	return []string{
		"HOME=" + home,
		"OPENCLAW_GATEWAY_TOKEN=made-up-for-the-scripted-gateway",
		"OPENCLAW_GATEWAY_PORT=" + strconv.Itoa(port),
		"OPENCLAW_DISABLE_BONJOUR=1",
		"OPENCLAW_NO_AUTO_UPDATE=1",
		"OPENCLAW_NO_RESPAWN=1",
		"OPENCLAW_SKIP_CHANNELS=1",
		"OPENCLAW_SKIP_CRON=1",
		"OPENCLAW_SKIP_CANVAS_HOST=1",
		"OPENCLAW_SKIP_GMAIL_WATCHER=1",
	}, nil
}
