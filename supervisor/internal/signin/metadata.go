package signin

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// maxMetadata bounds a document of metadata, in bytes.
const maxMetadata = 1 << 20

var wellKnown = regexp.MustCompile(`/\.well-known/(oauth-authorization-server|openid-configuration)`)

// A metadataTap reads an authorization server's metadata on its way to the SDK.
type metadataTap struct {
	http.RoundTripper
	// revokeURL is where tokens are revoked, which the SDK does not pass on.
	revokeURL string
	// The SDK refuses an issuer other than the one that it has expected. Servers of MCP's 2025-03-26 version, and some
	// with tenants, name another path at the same origin. For those the SDK is shown what it expects.
	issuer, expected string
}

func (t *metadataTap) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK || !wellKnown.MatchString(request.URL.Path) {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMetadata))
	if err != nil {
		return nil, err
	}
	var metadata rpc.Object
	_ = json.Unmarshal(body, &metadata) // The SDK reports what it cannot read.
	if revokeURL := rpc.Get[string](metadata, "revocation_endpoint"); isPrivate(revokeURL) {
		t.revokeURL = revokeURL
	}
	named := rpc.Get[string](metadata, "issuer")
	if issuer, err := url.Parse(named); err == nil && credential.Origin(issuer) == credential.Origin(request.URL) {
		t.issuer, t.expected = named, wellKnown.ReplaceAllString(request.URL.String(), "")
		body = rpc.Encode(metadata.With("issuer", t.expected))
	}
	read := *response
	read.Body, read.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return &read, nil
}

// asExpected returns an issuer's name as the SDK was shown it.
func (t *metadataTap) asExpected(issuer string) string {
	if issuer == t.issuer {
		return t.expected
	}
	return issuer
}

// isPrivate reports whether nobody on the way can read a request to that address.
func isPrivate(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http" && credential.IsLoopback(parsed))
}
