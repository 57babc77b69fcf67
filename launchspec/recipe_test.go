package launchspec

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Recipes are logged and printed whole, so a new field could leak a secret.
func TestARecipeIsACommandAndItsArguments(t *testing.T) {
	var exported []string
	for field := range reflect.TypeFor[MCPRecipe]().Fields() {
		if field.IsExported() {
			exported = append(exported, field.Name)
		}
	}
	if !slices.Equal(exported, []string{"Command", "Args"}) {
		t.Errorf("a recipe has the fields %q", exported)
	}
}

func TestAMalformedRecipeCostsOnlyItself(t *testing.T) {
	const shape = "not a command with arguments"
	for recipe, fault := range map[string]string{
		`{"command":"/berth","args":["mcp"]}`:       "",
		`{"command":"/berth","args":null}`:          "",
		`{}`:                                        "no command",
		`{"command":"berth"}`:                       "not an absolute path",
		`{"command":"/berth","args":["a\u0000"]}`:   "NUL",
		`{"command":"/berth","args":["${TOKEN}"]}`:  "would expand",
		`{"command":"/berth","env":{"A":"hidden"}}`: shape,
		`{"command":"/berth","args":"mcp"}`:         shape,
		`{"command":"/berth","args":[1]}`:           shape,
		`{"command":["/berth"]}`:                    shape,
		`"/berth mcp"`:                              shape,
		`[]`:                                        shape,
		`1e999`:                                     shape,
		`false`:                                     shape,
	} {
		data := `{"kind":"claude","spec":{"mcp":` + recipe + `,"command":"claude"}}`
		spec, err := openJSON(data)
		if err != nil || spec.Plan().Command != "claude" {
			t.Errorf("%s cost the launch: %v", recipe, err)
			continue
		}
		err = spec.Plan().MCP.Check()
		if (err == nil) != (fault == "") ||
			err != nil && (!strings.Contains(err.Error(), fault) || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%s: got %v, want %q", recipe, err, fault)
		}
	}
}
