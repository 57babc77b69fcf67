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
	pingAfter      = 15 * time.Second
	pingTimeout    = 5 * time.Second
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

// Client returns a client that sends token() with each request, unless that is empty. It goes into the named header
// as it is, or with "" into Authorization as a bearer token. The client connects only to the origin of address: a
// redirect to another is an error, since the body is as private as the token. Call CloseIdleConnections when done.
func Client(address *url.URL, environ launchspec.Environ, header string, token func() Secret) (*http.Client, error) {
	transport, err := Transport(environ, address.Scheme == "https")
	if err != nil {
		return nil, err
	}
	return &http.Client{
		Transport: presenter{transport, Origin(address), header, token}, CheckRedirect: checkRedirect,
	}, nil
}

// Transport returns a transport that takes its proxy from environ, and with secure set its certificates too.
func Transport(environ launchspec.Environ, secure bool) (*http.Transport, error) {
	transport := &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL, environ) },
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		ForceAttemptHTTP2:   true,
		// All requests share one connection, which dies unnoticed when the machine sleeps or changes networks.
		HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
	}
	if path := environ.Get("SSL_CERT_FILE"); path != "" && secure {
		roots := x509.NewCertPool()
		if pem, err := os.ReadFile(path); err != nil || !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("SSL_CERT_FILE names %s, from which no certificate can be read", path)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return transport, nil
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

// A presenter adds the credential to requests for its origin, and refuses all others.
type presenter struct {
	*http.Transport
	origin, header string
	token          func() Secret
}

func (p presenter) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin := Origin(request.URL); origin != p.origin {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("the server redirects to another origin, %s, which gets no credential; "+
			"if you trust it, put it in url", origin)
	}
	request = request.Clone(request.Context())
	switch token := p.token().text; {
	case token == "":
	case p.header == "":
		request.Header.Set("Authorization", scheme+token)
	default:
		request.Header.Set(p.header, token)
	}
	return p.Transport.RoundTrip(request)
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
