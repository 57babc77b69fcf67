package shim

import (
	"bytes"
	"fmt"

	"github.com/berth/berth/supervisor/internal/rpc"
)

// linksSince is the first protocol version with links to resources.
const linksSince = "2025-06-18"

// downgrade takes out of a result what a client with a session would refuse it for. A service that had been dialled in
// that version would not have sent it. The result may be nil.
func downgrade(result rpc.Object, version string) rpc.Object {
	// Before the stateless version, structured output is always an object. It is repeated as text.
	if output := result["structuredContent"]; output != nil && !bytes.HasPrefix(output, []byte("{")) {
		result = result.Without("structuredContent")
	}
	result = replaceEach(result, "tools", func(tool rpc.Object) rpc.Object {
		schema := rpc.Get[rpc.Object](tool, "outputSchema")
		if tool["outputSchema"] != nil && rpc.Get[string](schema, "type") != "object" {
			return tool.Without("outputSchema")
		}
		return nil
	})
	if version >= linksSince {
		return result
	}
	return replaceEach(result, "content", func(block rpc.Object) rpc.Object {
		if rpc.Get[string](block, "type") != "resource_link" {
			return nil
		}
		text := fmt.Sprintf("Resource %s: %s", rpc.Get[string](block, "name"), rpc.Get[string](block, "uri"))
		return rpc.Object{}.With("type", "text").With("text", text)
	})
}

// replaceEach replaces the items of a list for which replace returns another. Without any, the list stays as written.
func replaceEach(result rpc.Object, key string, replace func(rpc.Object) rpc.Object) rpc.Object {
	items, changed := rpc.Get[[]rpc.Object](result, key), false
	for i, item := range items {
		if other := replace(item); other != nil {
			items[i], changed = other, true
		}
	}
	if changed {
		return result.With(key, items)
	}
	return result
}
