package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/supervisor/api"
)

// LargestCall has room for the largest write, even if JSON escapes every byte.
const LargestCall = 6*LargestWrite + 64<<10

// A server offers one target. Its clients share a bearer, so they are one caller.
type server struct {
	mcp    *mcp.Server
	policy Policy
	// ignoreClientRoots is set if every client gets all the policy's roots.
	ignoreClientRoots bool
	broker            Broker
	log               hclog.Logger
}

// peerKey is where a request's context has the address that it came from.
type peerKey struct{}

// NewServer returns a files server for this machine.
func NewServer(policy Policy, ignoreClientRoots bool, log hclog.Logger, version string) *mcp.Server {
	mcpServer := mcp.NewServer(&mcp.Implementation{Name: "berth-files", Version: version}, nil)
	s := &server{mcp: mcpServer, policy: policy, ignoreClientRoots: ignoreClientRoots, log: log}
	addTool(s, List, "List a folder, and the roots. cut says that there is more.", s.list)
	addTool(s, Stat, "Describe a file or a folder.", s.stat)
	addTool(s, Read, "Read a range of a file.", s.read)
	addTool(s, Search, "Find lines in a file, or below a folder. cut says that it stopped early.", s.search)
	addTool(s, Write, "Stage a write, and get its diff. Nothing changes until files_apply.", s.write)
	addTool(s, Apply, "Carry out a file's staged write, unless the file has changed since.", s.apply)
	mcpServer.AddReceivingMiddleware(addCodes)
	return mcpServer
}

// addTool adds the tool of an operation. do gets the URIs of the client's roots.
func addTool[In, Out any](s *server, op Op, description string,
	do func(ctx context.Context, roots []string, in In) (Out, error)) {
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: op != Write && op != Apply, DestructiveHint: new(op == Apply)}
	mcp.AddTool(s.mcp, &mcp.Tool{Name: toolOf(op), Description: description, Annotations: annotations},
		func(ctx context.Context, call *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, _ error) {
			roots, ask := clientRoots(call)
			if s.ignoreClientRoots {
				roots = nil
			} else if ask != nil {
				return ask, out, nil
			}
			out, err := do(ctx, roots, in)
			if read, ok := any(in).(readCall); ok && read.Raw {
				// Otherwise the SDK would send the result twice, once as text.
				return &mcp.CallToolResult{Content: []mcp.Content{}}, out, err
			}
			return nil, out, err
		})
}

// addCodes gives each failed call the code of its error.
func addCodes(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if call, ok := result.(*mcp.CallToolResult); ok && call != nil && call.IsError {
			if call.Meta == nil {
				call.Meta = mcp.Meta{}
			}
			call.Meta[codeKey] = api.CodeOf(call.GetError())
		}
		return result, err
	}
}

func (s *server) do(ctx context.Context, roots []string, in scope, request Request) (result Result, _ error) {
	policy, err := s.policy.narrowedTo(roots)
	if in.MaxSize > 0 {
		policy.MaxSize = min(in.MaxSize, policy.MaxSize)
	}
	request.Path, request.Within = in.Path, in.Within
	if err == nil {
		result, err = s.broker.Do(ctx, "", Target{Backend: Local{}, Policy: policy}, request)
	}
	peer, _ := ctx.Value(peerKey{}).(string)
	Audit(s.log.With("by", cmp.Or(peer, "stdio")), request, result, err)
	return result, err
}

func (s *server) list(ctx context.Context, roots []string, in listCall) (api.FileListing, error) {
	result, err := s.do(ctx, roots, in.scope, Request{Op: List, Limit: cmp.Or(in.Limit, ModelEntries)})
	return result.Listing, err
}

func (s *server) stat(ctx context.Context, roots []string, in scope) (api.FileInfo, error) {
	result, err := s.do(ctx, roots, in, Request{Op: Stat})
	return result.Info, err
}

func (s *server) read(ctx context.Context, roots []string, in readCall) (Range, error) {
	result, err := s.do(ctx, roots, in.scope, Request{
		Op: Read, Line: in.Line, Offset: in.Offset, Limit: cmp.Or(in.Limit, ModelBytes),
	})
	return RangeOf(result.Content, in.Raw), err
}

func (s *server) search(ctx context.Context, roots []string, in searchCall) (api.FileMatches, error) {
	result, err := s.do(ctx, roots, in.scope,
		Request{Op: Search, Pattern: in.Pattern, Limit: cmp.Or(in.Limit, ModelMatches)})
	return result.Found, err
}

func (s *server) write(ctx context.Context, roots []string, in writeCall) (_ writeReply, err error) {
	content := []byte(in.Content)
	if in.Raw {
		content, err = base64.StdEncoding.DecodeString(in.Content)
		if err != nil {
			return writeReply{}, api.Errorf(api.Invalid, "with raw, the content is base64: %v", err)
		}
	}
	result, err := s.do(ctx, roots, in.scope, Request{Op: Write, Content: content, Old: in.Old})
	staged := result.Staged
	reply := writeReply{
		ID: staged.ID, Path: staged.Path, Diff: staged.Diff, Base: result.Base, Expires: staged.Expires,
	}
	if !in.Raw {
		reply.Diff, reply.Truncated = TruncateDiff(reply.Diff)
	}
	return reply, err
}

func (s *server) apply(ctx context.Context, roots []string, in applyCall) (api.FileInfo, error) {
	result, err := s.do(ctx, roots, in.scope, Request{Op: Apply, ID: in.ID})
	return result.Info, err
}

// Handler serves over HTTP, to clients that send the bearer token.
func Handler(mcpServer *mcp.Server, bearer string, log hclog.Logger) http.Handler {
	handler := func(options mcp.StreamableHTTPOptions) http.Handler {
		options.MaxRequestBodyBytes = LargestCall
		// A web page does not have the token, and a reverse proxy sends its own host name.
		options.DisableLocalhostProtection = true
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mcpServer }, &options)
	}
	stateless := handler(
		mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true})
	withSessions := handler(mcp.StreamableHTTPOptions{SessionTimeout: 24 * time.Hour})
	want := sha256.Sum256([]byte(bearer))
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(token))
		if token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			log.Warn("files.refused", "by", request.RemoteAddr, "code", api.Denied, "reason",
				"the bearer is missing or wrong")
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this server takes a bearer", http.StatusUnauthorized)
			return
		}
		next := stateless
		if needsSession(request) {
			// A stream that stands open would hold up the server's exit, and the server has nothing to say on one.
			if request.Method == http.MethodGet {
				w.Header().Set("Allow", "POST, DELETE")
				http.Error(w, "this server opens no stream of its own", http.StatusMethodNotAllowed)
				return
			}
			next = withSessions
		}
		next.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), peerKey{}, request.RemoteAddr)))
	})
}
