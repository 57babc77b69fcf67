package acp

import (
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestNoAgentOfTheRegistryGetsWhatOpensMoreThanAModel(t *testing.T) {
	var environ launchspec.Environ
	for name := range strings.FieldsSeq(`GITHUB_TOKEN GH_TOKEN AWS_SECRET_ACCESS_KEY AZURE_CLIENT_SECRET NPM_TOKEN
		SNOWFLAKE_PASSWORD NOVA_PASSWORD GOOSE_DBSTRING FACTORY_DB_PASSWORD HF_TOKEN OPENROUTER_PROVISIONING_KEY`) {
		environ = environ.With(name, "postgres://me:planted@host/db")
	}
	for _, a := range Registry(nil) {
		traits := a.Kind.Traits()
		plan := launchspec.Plan{Program: launchspec.Program{Command: traits.Command}}
		launch := a.Kind.Spec(plan).Render(launchspec.Runtime{Environ: environ})
		if env := strings.Join(launch.Env, " "); strings.Contains(env, "planted") {
			t.Errorf("%s gets %s", a.Kind.Name(), env)
		}
		if traits.Install == "" || strings.ContainsAny(traits.Command, "=/") || traits.Command == "npx" {
			t.Errorf("%s runs %q, and is installed with %q", a.Kind.Name(), launch.Argv, traits.Install)
		}
	}
}
