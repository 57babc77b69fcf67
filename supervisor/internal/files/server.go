package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/supervisor/api"
)

// LargestCall has room for the largest write, even if JSON escapes every byte.
const LargestCall = 6*LargestWrite + 64<<10

// A server offers one target. Its clients share a bearer, so they are one caller.
type server struct {
	policy Policy
	broker Broker
	log    hclog.Logger
}

// peerKey is where a request's context has the address that it came from.
type peerKey struct{}

// NewServer returns a files server for this machine.
func NewServer(policy Policy, log hclog.Logger, version string) *mcp.Server {
	s := &server{policy: policy, log: log}
	mcpServer := mcp.NewServer(&mcp.Implementation{Name: "berth-files", Version: version}, nil)
	addTool(mcpServer, List, "List a folder, and the roots. cut says that there is more.", s.list)
	addTool(mcpServer, Stat, "Describe a file or a folder.", s.stat)
	addTool(mcpServer, Read, "Read a range of a file.", s.read)
	addTool(mcpServer, Search, "Find lines in a file, or below a folder. cut says that it stopped early.", s.search)
	addTool(mcpServer, Write, "Stage a write, and get its diff. Nothing changes until files_apply.", s.write)
	addTool(mcpServer, Apply, "Carry out a file's staged write, unless the file has changed since.", s.apply)
	mcpServer.AddReceivingMiddleware(addCodes)
	return mcpServer
}

func addTool[In, Out any](mcpServer *mcp.Server, op Op, description string,
	do func(context.Context, In) (Out, error)) {
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: op != Write && op != Apply, DestructiveHint: new(op == Apply)}
	mcp.AddTool(mcpServer, &mcp.Tool{Name: toolOf(op), Description: description, Annotations: annotations},
		func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
			out, err := do(ctx, in)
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

func (s *server) do(ctx context.Context, in scope, request Request) (Result, error) {
	target := Target{Backend: Local{}, Policy: s.policy}
	if in.MaxSize > 0 {
		target.Policy.MaxSize = min(in.MaxSize, s.policy.MaxSize)
	}
	request.Path, request.Within = in.Path, in.Within
	result, err := s.broker.Do(ctx, "", target, request)
	peer, _ := ctx.Value(peerKey{}).(string)
	Audit(s.log.With("by", cmp.Or(peer, "stdio")), request, result, err)
	return result, err
}

func (s *server) list(ctx context.Context, in listCall) (api.FileListing, error) {
	result, err := s.do(ctx, in.scope, Request{Op: List, Limit: cmp.Or(in.Limit, ModelEntries)})
	return result.Listing, err
}

func (s *server) stat(ctx context.Context, in scope) (api.FileInfo, error) {
	result, err := s.do(ctx, in, Request{Op: Stat})
	return result.Info, err
}

func (s *server) read(ctx context.Context, in readCall) (Range, error) {
	result, err := s.do(ctx, in.scope, Request{
		Op: Read, Line: in.Line, Offset: in.Offset, Limit: cmp.Or(in.Limit, ModelBytes),
	})
	return RangeOf(result.Content, in.Raw), err
}

func (s *server) search(ctx context.Context, in searchCall) (api.FileMatches, error) {
	result, err := s.do(ctx, in.scope, Request{Op: Search, Pattern: in.Pattern, Limit: cmp.Or(in.Limit, ModelMatches)})
	return result.Found, err
}

func (s *server) write(ctx context.Context, in writeCall) (_ writeReply, err error) {
	content := []byte(in.Content)
	if in.Raw {
		content, err = base64.StdEncoding.DecodeString(in.Content)
		if err != nil {
			return writeReply{}, api.Errorf(api.Invalid, "with raw, the content is base64: %v", err)
		}
	}
	result, err := s.do(ctx, in.scope, Request{Op: Write, Content: content, Old: in.Old})
	staged := result.Staged
	reply := writeReply{
		ID: staged.ID, Path: staged.Path, Diff: staged.Diff, Base: result.Base, Expires: staged.Expires,
	}
	if !in.Raw {
		reply.Diff, reply.Truncated = TruncateDiff(reply.Diff)
	}
	return reply, err
}

func (s *server) apply(ctx context.Context, in applyCall) (api.FileInfo, error) {
	result, err := s.do(ctx, in.scope, Request{Op: Apply, ID: in.ID})
	return result.Info, err
}

// Handler serves over HTTP, to clients that send the bearer token.
func Handler(mcpServer *mcp.Server, bearer string, log hclog.Logger) http.Handler {
	options := &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: LargestCall, PropagateRequestCancellation: true,
		// A web page does not have the token, and a reverse proxy sends its own host name.
		DisableLocalhostProtection: true,
	}
	next := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mcpServer }, options)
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
		next.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), peerKey{}, request.RemoteAddr)))
	})
}
