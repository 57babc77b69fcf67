package wire

// OpServiceListed comes from a service's shim, which has sent the agent its tools.
const OpServiceListed Op[ServiceListed, None] = "service-listed"

// ServiceListed names a service, and the [Terms.Tools] of the list that was sent.
type ServiceListed struct {
	Service string `json:"service"`
	Tools   string `json:"tools"`
}

// A Loan is the agent's use of its services for one turn. The sidecar keeps it,
// so that the turn outlasts a supervisor; it holds no credential.
type Loan struct {
	// Turn is a random id.
	Turn string `json:"turn"`
	// Terms has each service that is lent. It is nil until the supervisor has
	// signed in to all of them.
	Terms map[string]Terms `json:"terms"`
}

// Terms is what a service was at a turn's start.
type Terms struct {
	// Login is a digest of its URL and the login.
	Login string `json:"login"`
	// Tools is a digest of its tools.
	Tools string `json:"tools"`
}
