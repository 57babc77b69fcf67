package settings

import (
	"fmt"
	"slices"

	"github.com/BurntSushi/toml"
)

// A NewService is a service as a command line gives it.
type NewService struct {
	Name, URL, TokenCommand, Header string
	// Profiles has those that get it. Without any, every agent does.
	Profiles []string
}

// AddService writes a service into the settings file, all of it or nothing.
func AddService(path string, service NewService) error {
	if err := checkServiceName(service.Name); err != nil {
		return err
	}
	return rewrite(path, func(content string) (string, error) {
		config, err := parseWithinBounds(path, content)
		if err != nil {
			return "", err
		}
		if config.Services[service.Name] != nil {
			return "", fmt.Errorf(`it exists already; "berth config set services.%s.url URL" changes its address`,
				service.Name)
		}
		values, err := service.values(config)
		for _, value := range values {
			if err == nil {
				content, err = value.writeInto(content)
			}
		}
		return content, err
	})
}

// RemoveService takes a service out of the settings file, and out of each profile that lists it.
func RemoveService(path, name string) error {
	return rewrite(path, func(content string) (string, error) {
		config, err := parseWithinBounds(path, content)
		if err != nil {
			return "", err
		}
		if config.Services[name] == nil {
			return "", noSuch("service", name, config.ServiceNames())
		}
		content, err = remove(content, toml.Key{"services", name})
		for _, profile := range config.ProfileNames() {
			listed := config.Profiles[profile].Services
			if rest := slices.DeleteFunc(slices.Clone(listed), func(s string) bool { return s == name }); err == nil &&
				len(rest) < len(listed) {
				content, err = edit(content, toml.Key{"profiles", profile, "services"}, Value{value: rest}.TOML())
			}
		}
		return content, err
	})
}

// An assignment is a key, and its value as a command line gives it.
type assignment struct {
	key  toml.Key
	text string
}

func (service NewService) values(config Settings) ([]assignment, error) {
	own := func(key, text string) assignment { return assignment{toml.Key{"services", service.Name, key}, text} }
	values := []assignment{
		own("url", service.URL), own("token_command", service.TokenCommand), own("header", service.Header),
	}
	if len(service.Profiles) == 0 {
		values = append(values, own("default", "true"))
	}
	for _, name := range service.Profiles {
		profile := config.Profiles[name]
		if profile == nil {
			return nil, noSuch("profile", name, config.ProfileNames())
		}
		if !slices.Contains(profile.Services, service.Name) {
			all := Value{value: append(profile.Services, service.Name)}
			values = append(values, assignment{toml.Key{"profiles", name, "services"}, all.TOML()})
		}
	}
	return slices.DeleteFunc(values, func(a assignment) bool { return a.text == "" && a.key[2] != "url" }), nil
}

func (a assignment) writeInto(content string) (string, error) {
	scratch := Defaults()
	n, key, err := scratch.find(a.key.String())
	if err != nil {
		return "", err
	}
	if err := setFromText(n, a.text); err != nil {
		return "", fmt.Errorf("%s: %w", key[len(key)-1], err) // The value may hold a secret.
	}
	return edit(content, key, n.get().TOML())
}
