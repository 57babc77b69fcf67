package credential

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = time.Minute
	maxRedirects   = 5

	scheme = "Bearer "
)

// ParseURL reads the address of a server. Its errors do not quote it, since a
// mistyped one may hold a secret.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "":
		return nil, errors.New(`it must be a URL, such as "https://example.com/mcp"`)
	case parsed.User != nil:
		return nil, errors.New("it must hold no user name or password; token_command gives the credential")
	}
	return parsed, nil
}

// Origin returns a URL's scheme, host and port, in a normalised form.
func Origin(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return address.Scheme + "://" + net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

// IsLoopback reports whether a URL names this machine.
func IsLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost")
}

// Client returns a client that sends token() as the bearer token of each request. It connects only to the
// origin of address: a redirect to another is an error, since the body is as private as the token. The proxy
// and the certificates come from environ. Call CloseIdleConnections when done with it.
func Client(address *url.URL, environ launchspec.Environ, token func() Secret) (*http.Client, error) {
	proxy, err := proxyFor(address, environ)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyURL(proxy),
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		ForceAttemptHTTP2:   true,
	}
	if path := environ.Get("SSL_CERT_FILE"); path != "" && address.Scheme == "https" {
		roots := x509.NewCertPool()
		if pem, err := os.ReadFile(path); err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("SSL_CERT_FILE names %s, from which no certificate can be read", path)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{Transport: bearer{transport, Origin(address), token}, CheckRedirect: checkRedirect}, nil
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	switch {
	case len(before) > maxRedirects:
		return errors.New("the server redirects in a loop")
	case next.Method != before[0].Method:
		return errors.New("the server redirects in a way that would drop the request; set url to its own address")
	}
	return nil
}

type bearer struct {
	*http.Transport
	origin string
	token  func() Secret
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin := Origin(request.URL); origin != b.origin {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("the server redirects to another origin, %s, which gets no credential; "+
			"if you trust it, put it in url", origin)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", scheme+b.token().text)
	return b.Transport.RoundTrip(request)
}

// proxyFor stands in for http.ProxyFromEnvironment, which reads only our own
// environment. It returns nil for none.
func proxyFor(address *url.URL, environ launchspec.Environ) (*url.URL, error) {
	get := func(name string) string { return cmp.Or(environ.Get(strings.ToUpper(name)), environ.Get(name)) }
	host := strings.ToLower(address.Hostname())
	exempts := func(entry string) bool {
		if network, err := netip.ParsePrefix(entry); err == nil {
			ip, _ := netip.ParseAddr(host)
			return network.Contains(ip)
		}
		domain := strings.TrimLeft(entry, "*.")
		return entry == "*" || host == domain || strings.HasSuffix(host, "."+domain) ||
			strings.EqualFold(address.Host, domain)
	}
	// A proxy could read the token of a plain HTTP request, so only HTTPS uses one.
	proxy := get("https_proxy")
	if proxy == "" || address.Scheme != "https" || IsLoopback(address) ||
		slices.ContainsFunc(strings.Fields(strings.ReplaceAll(strings.ToLower(get("no_proxy")), ",", " ")), exempts) {
		return nil, nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil {
		return nil, errors.New("HTTPS_PROXY is not a URL")
	}
	return parsed, nil
}
