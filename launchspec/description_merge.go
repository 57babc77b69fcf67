package launchspec

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/berth/berth/launchspec/jsonc"
)

// MergeJSON adds berth's JSON object to the person's own, which may have comments or be empty. Objects are
// merged, and lists joined. Any other value of the person's stays, and comes after berth's members, since
// some agents let the last rule count. Only an entry for one of berth's servers replaces the person's.
func MergeJSON(own, ours []byte, plan Plan) ([]byte, error) {
	if len(bytes.TrimSpace(bytes.TrimPrefix(own, []byte("\uFEFF")))) == 0 {
		return ours, nil
	}
	own, err := jsonc.Standardize(own)
	if err != nil {
		return nil, errors.New("it is not valid JSON") // The parser's error could quote a secret.
	}
	merged, ownErr := hujson.Parse(own)
	added, oursErr := hujson.Parse(ours)
	if ownErr != nil || oursErr != nil || merged.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	var servers []string
	for name := range plan.Servers() {
		servers = append(servers, name)
	}
	mergeValues(merged.Value, added.Value, servers)
	merged.Minimize()
	return merged.Pack(), nil
}

func mergeValues(own, ours hujson.ValueTrimmed, servers []string) {
	if own.Kind() != ours.Kind() {
		return
	}
	switch own := own.(type) {
	case *hujson.Array:
		own.Elements = append(own.Elements, ours.(*hujson.Array).Elements...)
	case *hujson.Object:
		var added []hujson.ObjectMember
		for _, member := range ours.(*hujson.Object).Members {
			name := member.Name.Value.(hujson.Literal).String()
			i := slices.IndexFunc(own.Members, func(m hujson.ObjectMember) bool {
				return m.Name.Value.(hujson.Literal).String() == name
			})
			switch {
			case i < 0:
				added = append(added, member)
			case slices.Contains(servers, name):
				own.Members[i] = member
			default:
				mergeValues(own.Members[i].Value.Value, member.Value.Value, servers)
			}
		}
		own.Members = append(added, own.Members...)
	}
}
