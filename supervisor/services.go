package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/signin"
)

type (
	// A Person takes part in a login.
	Person = signin.Person
	// A SavedLogin says where a login is kept.
	SavedLogin = signin.Saved
	// A NewService is what "berth service add" writes into the settings.
	NewService = settings.NewService
)

// ErrNoSignIn occurs when a server answers anybody, and has no way to sign in.
var ErrNoSignIn = signin.ErrNoSignIn

// Login signs the person in to a service or a files server, with OAuth.
func Login(ctx context.Context, place home.Place, from api.Origin, name string, person Person) (SavedLogin, error) {
	config, err := settings.Load(place.Settings)
	if err != nil {
		return SavedLogin{}, err
	}
	server, err := config.Server(name)
	if err != nil {
		return SavedLogin{}, err
	}
	source := signin.Source{Server: server, Home: place.Home, Environ: from.Environ, Dir: from.Dir}
	saved, err := source.Authorize(ctx, person)
	if err == nil {
		recheckLogins(ctx, place)
	}
	return saved, err
}

// recheckLogins has a running supervisor end what rests on a login that is gone. Failing that, it does so before the
// next call, and within seconds during one.
func recheckLogins(ctx context.Context, place home.Place) {
	_ = api.NewClient(place).Call(ctx, http.MethodPost, "/logins/recheck", nil, &struct{}{})
}

// LoggedOut is the result of [Logout].
type LoggedOut struct {
	// Found is unset if there was no login.
	Found bool
	// NotRevoked says why the authorization server may still honour the tokens, which berth no longer has.
	NotRevoked error
}

// Logout deletes the login of a service or a files server, which need not be in the settings any more.
func Logout(ctx context.Context, place home.Place, from api.Origin, name string) (LoggedOut, error) {
	tables := slices.DeleteFunc(settings.TablesNamed(name), func(t string) bool { return !signin.Has(place.Home, t) })
	if len(tables) > 1 {
		return LoggedOut{}, errors.New("a service and a target have that name; say " + strings.Join(tables, " or "))
	}
	config, unreadable := settings.Load(place.Settings)
	server, unknown := config.Server(name)
	var stillLent error
	if unreadable == nil && unknown == nil && len(server.TokenCommand) > 0 {
		stillLent = fmt.Errorf(`its credential comes from token_command; to end its access, `+
			`run "berth config unset %s.token_command"`, server.Table)
	}
	if len(tables) == 0 {
		return LoggedOut{}, cmp.Or(unreadable, unknown, stillLent)
	}
	removed, err := signin.Remove(ctx, place.Home, tables[0])
	if err != nil {
		return LoggedOut{}, err
	}
	recheckLogins(ctx, place)
	return LoggedOut{Found: true, NotRevoked: removed.Revoke(ctx, from.Environ)}, stillLent
}

// AddService writes a service into the settings.
func AddService(place home.Place, service NewService) error {
	return settings.AddService(place.Settings, service)
}

// RemoveService takes a service out of the settings, and signs out of it.
func RemoveService(ctx context.Context, place home.Place, from api.Origin, name string) (LoggedOut, error) {
	if err := settings.RemoveService(place.Settings, name); err != nil {
		return LoggedOut{}, err
	}
	if table := settings.ServiceTable(name); signin.Has(place.Home, table) {
		return Logout(ctx, place, from, table)
	}
	return LoggedOut{}, nil
}

// A ServiceState is how a turn would find a service.
type ServiceState string

// The states of a service.
const (
	ServiceReady     ServiceState = "ready"
	ServiceSignedOut ServiceState = "signed-out"
	ServiceAway      ServiceState = "away"
	ServiceFailing   ServiceState = "failing"
)

// A Service describes one in the settings.
type Service struct {
	Name string `json:"service"`
	// URL lacks its query, which may hold a secret.
	URL string `json:"url"`
	// SignIn is "login", "command" or "none".
	SignIn string `json:"sign_in"`
	// Default is set if every agent gets it. Profiles has those that list it.
	Default  bool         `json:"default"`
	Profiles []string     `json:"profiles"`
	State    ServiceState `json:"state"`
	// Detail says what it offers, or what is wrong.
	Detail string `json:"detail"`
}

// Services tries the named services as a turn would, all at once. Without names it tries every one.
func Services(ctx context.Context, place home.Place, from api.Origin, names ...string) ([]Service, error) {
	config, err := settings.Load(place.Settings)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = config.ServiceNames()
	}
	borrower := bridge.Borrower{Home: place.Home, Environ: from.Environ, Dir: from.Dir, Server: config.ServiceServer}
	services := make([]Service, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { services[i] = describeService(ctx, config, borrower, name) })
	}
	all.Wait()
	return services, nil
}

func describeService(ctx context.Context, config settings.Settings, borrower bridge.Borrower, name string) Service {
	service := Service{Name: name, SignIn: "none", Profiles: []string{}, State: ServiceReady}
	for _, profile := range config.ProfileNames() {
		if slices.Contains(config.Profiles[profile].Services, name) {
			service.Profiles = append(service.Profiles, profile)
		}
	}
	service.Default = config.Services[name] != nil && config.Services[name].Default
	server, _ := config.ServiceServer(name) // Examine meets the same error.
	if address, err := credential.ParseURL(server.URL); err == nil {
		address.RawQuery = ""
		service.URL = address.String()
	}
	source := signin.Source{Server: server, Home: borrower.Home}
	report, err := borrower.Examine(ctx, name)
	rejection, rejected := errors.AsType[bridge.RejectedError](err)
	switch {
	case source.UsesCommand():
		service.SignIn = "command"
	case source.Stored() || rejected:
		service.SignIn = "login"
	}
	switch {
	case err == nil:
		service.Detail = report.String()
		return service
	case rejected && rejection.Stranger, errors.Is(err, signin.ErrExpired):
		service.State = ServiceSignedOut
	case errors.As(err, new(bridge.AwayError)):
		service.State = ServiceAway
	default:
		service.State = ServiceFailing
	}
	service.Detail = errors.Unwrap(err).Error()
	return service
}
