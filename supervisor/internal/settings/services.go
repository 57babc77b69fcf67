package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxServiceName leaves room for a tool's name, in the 64 characters that
// some providers allow the two together.
const maxServiceName = 32

// A Service is a remote MCP server whose credential no agent sees.
type Service struct {
	Name string
	Remote
	// Default lends the service to every agent.
	Default bool
}

func newService(name string) *Service { return &Service{Name: name} }

func serviceSchema(service *Service) node {
	keys := remoteSchema(&service.Remote)
	keys["account_command"], keys["default"] = list(&service.AccountCommand, nil), boolean(&service.Default)
	return node{keys: keys}
}

// complete checks no more than the name, since "berth config set" writes one
// key at a time.
func (s *Service) complete() error { return checkServiceName(s.Name) }

// checkServiceName allows only what agents leave unchanged in a tool's name. There, "__" ends the server's part.
func checkServiceName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	switch {
	case name == "" || len(name) > maxServiceName:
		return fmt.Errorf("a service's name has 1 to %d characters", maxServiceName)
	case strings.Trim(name, allowed) != "" || strings.Contains(name+"_", "__"):
		return errors.New(`a service's name has only letters, digits, "-", and "_" between those`)
	}
	return nil
}

// ServiceNames returns the names of all services, sorted.
func (s Settings) ServiceNames() []string { return slices.Sorted(maps.Keys(s.Services)) }

// Service returns the named service, if it has all that it takes to sign in.
func (s Settings) Service(name string) (Service, error) {
	service := s.Services[name]
	switch {
	case service == nil:
		return Service{}, noSuch("service", name, s.ServiceNames())
	case service.URL == "":
		return Service{}, fmt.Errorf(`the service %[1]s has no url; run "berth config set services.%[1]s.url URL"`,
			name)
	}
	return *service, service.check(servicesTable + name)
}

// ServicesOf returns the names that a profile gives and those of the default
// services, sorted. A profile that does not exist gives none.
func (s Settings) ServicesOf(profile string) []string {
	names := slices.DeleteFunc(s.ServiceNames(), func(name string) bool { return !s.Services[name].Default })
	if p := s.Profiles[profile]; p != nil {
		names = append(names, p.Services...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
