package files

// This file narrows a files server to the roots that its client declares. MCP has deprecated roots, but clients
// still declare them.

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/supervisor/api"
)

// rootsKey names the request for the client's roots, and its answer.
const rootsKey = "roots"

// clientRoots returns the URIs of the roots of a call's client. If they must be asked for first, it returns the
// result that does so, after which the call comes again. For a client of an older protocol, the SDK turns that into
// a request of the server's. Each call asks afresh, so none can run on a list that has changed.
//
//nolint:staticcheck // See the top of the file.
func clientRoots(call *mcp.CallToolRequest) (uris []string, ask *mcp.CallToolResult) {
	if offers := call.ClientCapabilities(); offers == nil || offers.RootsV2 == nil {
		return nil, nil
	}
	answer, answered := call.Params.InputResponses[rootsKey].(*mcp.ListRootsResult)
	if !answered || answer == nil {
		return nil, &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{rootsKey: &mcp.ListRootsParams{}}}
	}
	for _, root := range answer.Roots {
		if root != nil {
			uris = append(uris, root.URI)
		}
	}
	return uris, nil
}

// narrowedTo returns the policy for the folders that lie both in its roots and in a client's. A client with an
// empty list has declared none: some libraries offer the capability whether or not a program uses it.
func (p Policy) narrowedTo(uris []string) (Policy, error) {
	if len(uris) == 0 {
		return p, nil
	}
	given, resolved := p.Roots, withoutLinks(p.Roots)
	p.Roots, p.bounds = nil, resolved
	add := func(root string) {
		if !slices.Contains(p.Roots, root) {
			p.Roots = append(p.Roots, root)
		}
	}
	for _, uri := range uris {
		dir, resolvedDir, ok := folderAt(uri)
		if !ok {
			continue
		}
		for i, bound := range resolved {
			if _, inside := below(resolvedDir, bound); inside {
				add(given[i])
			} else if _, inside := below(bound, resolvedDir); inside {
				add(dir)
			}
		}
	}
	if len(p.Roots) == 0 {
		return p, api.Errorf(api.Denied, "none of the client's roots overlaps the server's, which are %s; "+
			"add one to the client, or start the server with --ignore-client-roots", strings.Join(given, " and "))
	}
	return p, nil
}

// folderAt returns the folder of this machine that a URI names, as spelled and without links.
func folderAt(uri string) (dir, resolved string, ok bool) {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" || address.Host != "" && address.Host != "localhost" ||
		!filepath.IsAbs(address.Path) {
		return "", "", false
	}
	dir = filepath.Clean(address.Path)
	resolved, err = filepath.EvalSymlinks(dir + "/.")
	return dir, resolved, err == nil
}

// openRoot opens one of the roots. One that a client chose is opened through the server's own, so that it cannot
// be swapped for a link that leads out.
func (p Policy) openRoot(dir string) (*os.Root, error) {
	// With the dot, a FIFO at the root's path gives an error instead of blocking.
	if p.bounds == nil {
		return os.OpenRoot(dir + "/.")
	}
	bound, name, err := locate(p.bounds, withoutLinks([]string{dir})[0])
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: dir, Err: err}
	}
	outer, err := os.OpenRoot(bound + "/.")
	if err != nil {
		return nil, err
	}
	defer outer.Close()
	return outer.OpenRoot(name + "/.")
}

// needsSession reports whether a request over HTTP belongs to a client that can be asked for its roots only within
// a session. That is one which declares them in "initialize", a request that the newer protocol does not have.
func needsSession(request *http.Request) bool {
	if request.Header.Get("Mcp-Session-Id") != "" {
		return true
	}
	const longestInitialize = 64 << 10
	start, _ := io.ReadAll(io.LimitReader(request.Body, longestInitialize)) // The handler meets the error again.
	request.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), request.Body), request.Body}
	var message struct {
		Method string
		Params struct{ Capabilities struct{ Roots *struct{} } }
	}
	return json.Unmarshal(start, &message) == nil && message.Method == "initialize" &&
		message.Params.Capabilities.Roots != nil
}
