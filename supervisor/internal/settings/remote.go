package settings

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/supervisor/internal/credential"
)

const servicesTable, targetsTable = "services.", "targets."

var headerName = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)

// A Remote is an MCP server's address, and how to sign in to it. Services and files servers share these keys.
type Remote struct {
	URL string
	// TokenCommand prints the credential. Without it, the credential is the one from "berth login", if there is
	// one. AccountCommand, if set, prints whose it is, so that a renewed credential counts as the same login.
	TokenCommand, AccountCommand []string
	// Header carries TokenCommand's output as it is. Without it, that is a bearer token.
	Header string
	// The rest is for "berth login", where the authorization server does not register clients by itself.
	ClientID            string
	ClientSecretCommand []string
	RedirectURL         string
	// Scopes replaces those that the server suggests.
	Scopes []string
}

func remoteSchema(r *Remote) table {
	return table{
		"url":                   text(&r.URL, checkURL),
		"token_command":         list(&r.TokenCommand, nil),
		"header":                text(&r.Header, checkHeader),
		"client_id":             text(&r.ClientID, nil),
		"client_secret_command": list(&r.ClientSecretCommand, nil),
		"redirect_url":          text(&r.RedirectURL, checkRedirectURL),
		"scopes":                list(&r.Scopes, nil),
	}
}

func checkURL(address string) error {
	_, err := credential.ParseURL(address)
	return err
}

func checkHeader(name string) error {
	if !headerName.MatchString(name) {
		return errors.New(`it must be a header's name alone, such as "X-API-Key"; token_command prints the value`)
	}
	return nil
}

func checkRedirectURL(address string) error {
	parsed, err := credential.ParseURL(address)
	if err != nil || parsed.Scheme != "http" || !credential.IsLoopback(parsed) || parsed.Port() == "" {
		return errors.New(`it must be a port of this machine, such as "http://localhost:8765/callback"`)
	}
	return nil
}

// check refuses keys that would have no effect. table is the one that has them.
func (r Remote) check(table string) error {
	const lacks = `[%[1]s] has %[2]s and no %[3]s; run "berth config set %[1]s.%[3]s %[4]s"`
	switch {
	case r.Header != "" && len(r.TokenCommand) == 0:
		return fmt.Errorf(lacks, table, "a header", "token_command", "COMMAND,ARG")
	case len(r.AccountCommand) > 0 && len(r.TokenCommand) == 0:
		return fmt.Errorf(lacks, table, "an account_command", "token_command", "COMMAND,ARG")
	case len(r.ClientSecretCommand) > 0 && r.ClientID == "":
		return fmt.Errorf(lacks, table, "a client_secret_command", "client_id", "ID")
	}
	return nil
}

// A Server is a service or a files server, as "berth login" knows it.
type Server struct {
	Remote
	// Table is "services.NAME" or "targets.NAME". Name is NAME, or the same as Table if there are both.
	Table, Name string
}

// ServiceServer returns the server of a service that [Settings.Service] accepts.
func (s Settings) ServiceServer(name string) (Server, error) {
	service, err := s.Service(name)
	return s.server(servicesTable, name, service.Remote), err
}

// TargetServer returns the server of a target.
func (s Settings) TargetServer(target *Target) Server {
	return s.server(targetsTable, target.Name, target.Remote)
}

func (s Settings) server(table, name string, remote Remote) Server {
	if s.Services[name] != nil && s.hasFilesServer(name) {
		return Server{remote, table + name, table + name}
	}
	return Server{remote, table + name, name}
}

func (s Settings) hasFilesServer(name string) bool {
	return s.Targets[name] != nil && s.Targets[name].URL != ""
}

// ServiceTable returns the name of a service's table.
func ServiceTable(name string) string { return servicesTable + name }

// TablesNamed returns the tables that a name given to "berth login" or "berth logout" may stand for.
func TablesNamed(name string) []string {
	if strings.HasPrefix(name, servicesTable) || strings.HasPrefix(name, targetsTable) {
		return []string{name}
	}
	return []string{servicesTable + name, targetsTable + name}
}

// Server finds a service or a files server by its name or its table.
func (s Settings) Server(name string) (Server, error) {
	service, target := strings.TrimPrefix(name, servicesTable), strings.TrimPrefix(name, targetsTable)
	switch {
	case s.Services[service] != nil && s.hasFilesServer(target):
		return Server{}, fmt.Errorf("a service and a target have that name; say services.%s or targets.%[1]s", name)
	case s.Services[service] != nil:
		return s.ServiceServer(service)
	case s.hasFilesServer(target):
		return s.TargetServer(s.Targets[target]), s.Targets[target].Check()
	}
	servers := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Targets)),
		func(t string) bool { return !s.hasFilesServer(t) })
	return Server{}, noSuch("service", name, append(s.ServiceNames(), servers...))
}
