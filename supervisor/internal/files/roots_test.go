package files

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type withBearer struct{}

func (withBearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer word")
	return http.DefaultTransport.RoundTrip(request)
}

// rootsTree makes a served folder with "my sub" in it, and a folder outside. Each has a file that names it.
func rootsTree(t *testing.T) (top string) {
	top = t.TempDir()
	for _, dir := range []string{"served", "served/my sub", "outside"} {
		err := errors.Join(os.Mkdir(filepath.Join(top, dir), 0o700),
			os.WriteFile(filepath.Join(top, dir, "file"), []byte("in "+dir), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	err := errors.Join(os.Symlink("../outside", top+"/served/out"), os.Symlink("../file", top+"/served/my sub/up"))
	if err != nil {
		t.Fatal(err)
	}
	return top
}

func fileURI(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

//nolint:staticcheck // Clients still have roots.
func TestAServerFollowsItsClientsRootsWithinItsOwn(t *testing.T) {
	top := rootsTree(t)
	log := hclog.NewNullLogger()
	server := NewServer(Policy{Roots: []string{top + "/served"}, MaxSize: 100}, false, log, "")
	web := httptest.NewServer(Handler(server, "word", log))
	defer web.Close()
	transports := map[string]func() mcp.Transport{
		"a pipe": func() mcp.Transport {
			near, far := mcp.NewInMemoryTransports()
			if _, err := server.Connect(t.Context(), far, nil); err != nil {
				t.Fatal(err)
			}
			return near
		},
		"HTTP": func() mcp.Transport {
			return &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: &http.Client{Transport: withBearer{}}}
		},
	}
	for name, transport := range transports {
		for _, version := range []string{"2025-06-18", "2026-07-28"} {
			client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
			session, err := client.Connect(t.Context(), transport(),
				&mcp.ClientSessionOptions{ProtocolVersion: version})
			if err != nil || session.InitializeResult().ProtocolVersion != version {
				t.Fatalf("%s did not connect with %s: %v", name, version, err)
			}
			for _, test := range []struct{ root, path, want string }{
				{"", "file", `"in served"`},
				{"/served/my sub", "file", `"in served/my sub"`},
				{"/served/my sub", top + "/served/file", "is outside"},
				{"/served/my sub", "up", "leads outside the root"},
				{"/", "file", `"in served"`},
				{"/", top + "/outside/file", "is outside"},
				{"/outside", "file", "none of the client's roots"},
				{"/served/out", "file", "none of the client's roots"},
			} {
				if test.root != "" {
					client.AddRoots(&mcp.Root{URI: fileURI(top + test.root)})
				}
				result, err := session.CallTool(t.Context(),
					&mcp.CallToolParams{Name: "files_read", Arguments: map[string]string{"path": test.path}})
				if err != nil {
					t.Fatalf("%s, %s: %v", name, version, err)
				}
				if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, test.want) {
					t.Errorf("%s, %s: %+v gives %s", name, version, test, got)
				}
				client.RemoveRoots(fileURI(top + test.root))
			}
			session.Close()
		}
	}
}

func TestAClientsRootThatBecomesALinkLeadsNowhere(t *testing.T) {
	top := rootsTree(t)
	sub := top + "/served/my sub"
	policy, err := Policy{Roots: []string{top + "/served"}, MaxSize: 100}.narrowedTo([]string{fileURI(sub)})
	if err := errors.Join(err, os.RemoveAll(sub), os.Symlink("../outside", sub)); err != nil {
		t.Fatal(err)
	}
	if result, err := (Local{}).Do(t.Context(), policy, Request{Op: Read, Path: "file"}); err == nil {
		t.Errorf("it read %q", result.Content.Content)
	}
}
