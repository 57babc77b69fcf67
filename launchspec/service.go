package launchspec

// A Service is a remote MCP server that an agent is lent one turn at a time.
// The agent knows only a local shim, so this holds no address and no credential.
type Service struct {
	// Name is the service's name in the settings.
	Name string `json:"name"`
	// Shim is the stdio server that stands in for it.
	Shim MCPRecipe `json:"shim"`
}

// ServerName is the name under which an agent knows the service.
func (s Service) ServerName() string { return ServerName + "-" + s.Name }
