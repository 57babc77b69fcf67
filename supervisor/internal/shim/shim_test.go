package shim

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// An askingLender has a service that is away at first. Each call asks one question, and returns the reply.
type askingLender struct {
	replies chan rpc.Message
	calls   atomic.Int32
	// watched ends with the supervisor.
	watched *io.PipeReader
}

func (*askingLender) tools(context.Context) (protocol.ServiceTools, error) {
	return protocol.ServiceTools{}, errors.New("away")
}

func (l *askingLender) watch(context.Context, rpc.Object) (io.ReadCloser, error) {
	return l.watched, nil
}

func (l *askingLender) tell(_ context.Context, reply rpc.Message) { l.replies <- reply }

func (l *askingLender) call(_ context.Context, _ rpc.Message, hear func(rpc.Message)) rpc.Answer {
	l.calls.Add(1)
	hear(rpc.Message{ID: rpc.Encode("q"), Method: "elicitation/create"})
	return (<-l.replies).Answer
}

// converse starts a shim, and returns a function that sends it a line and returns the next one from it.
func converse(t *testing.T) (*askingLender, func(format string, args ...any) string) {
	lender := &askingLender{replies: make(chan rpc.Message, 1)}
	lender.watched, _ = io.Pipe()
	in, toShim := io.Pipe()
	fromShim, out := io.Pipe()
	t.Cleanup(func() { _, _ = toShim.Close(), lender.watched.Close() })
	go func() { _ = newShim(t.Context(), "notes", lender, out).read(in) }()
	lines := bufio.NewReader(fromShim)
	return lender, func(format string, args ...any) string {
		fmt.Fprintf(toShim, format+"\r\n\r\n", args...)
		line, _ := lines.ReadString('\n')
		return line
	}
}

func expect(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %s", got, part)
		}
	}
}

func TestAServiceThatIsAwayMayTurnOutToHaveAnyList(t *testing.T) {
	_, say := converse(t)
	expect(t, say(`{"id":1,"method":"initialize","params":{"protocolVersion":"2031-01-01"}}`),
		`"protocolVersion":"2025-11-25"`, `"prompts":{"listChanged":true}`, `"resources":{"listChanged":true}`)
	expect(t, say(`{"id":2,"method":"tools/list"}`), `"tools":[]`)
	expect(t, say(`{"id":3,"method":"prompts/list"}`), `"prompts":[]`)
	expect(t, say(`{"id":`), `"code":-32700`)
}

func TestAFormIsWithdrawnWhenTheSupervisorGoes(t *testing.T) {
	lender, say := converse(t)
	say(`{"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
	expect(t, say(`{"id":2,"method":"tools/call","params":{}}`), "elicitation/create")
	lender.watched.Close()
	expect(t, say(""), `"notifications/cancelled"`, `"requestId":"q"`)
}

func TestAStatelessAgentsCallIsMadeOnce(t *testing.T) {
	lender, say := converse(t)
	const call = `{"id":1,"method":"tools/call","params":{%s"_meta":{"io.modelcontextprotocol/protocolVersion":%q,` +
		`"io.modelcontextprotocol/clientCapabilities":%s}}}`
	const asks = `{"elicitation":{}}`
	var asked rpc.Message
	_ = json.Unmarshal([]byte(say(call, "", rpc.Stateless, asks)), &asked)
	reply := fmt.Sprintf(`"requestState":%s,"inputResponses":{"question":{"action":"decline"}},`,
		asked.Result["requestState"])
	expect(t, say(call, reply, rpc.Stateless, asks), `"action":"decline"`, `"resultType":"complete"`)
	expect(t, say(call, reply, rpc.Stateless, asks), "requestState has expired")
	expect(t, say(call, "", "2031-01-01", asks), `"code":-32022`, `"supported":["2026-07-28"`)
	expect(t, fmt.Sprint(lender.calls.Load(), " call"), "1 call")
	expect(t, say(call, "", rpc.Stateless, "{}"), `"code":-32601`)
}

func TestAnOlderAgentGetsOnlyWhatItCanRead(t *testing.T) {
	const link = `{"content":[{"type":"resource_link","name":"a","uri":"b:c"}]}`
	for _, test := range [][3]string{
		{"2025-06-18", link, link},
		{"2025-03-26", link, `{"content":[{"text":"Resource a: b:c","type":"text"}]}`},
		{"2025-11-25", `{"structuredContent":[1]}`, `{}`},
		{
			"2025-11-25", `{"tools":[{"outputSchema":{"type":"array"}},{"outputSchema":{"type":"object"}}]}`,
			`{"tools":[{},{"outputSchema":{"type":"object"}}]}`,
		},
	} {
		var result rpc.Object
		_ = json.Unmarshal([]byte(test[1]), &result)
		if got := string(rpc.Encode(downgrade(result, test[0]))); got != test[2] {
			t.Errorf("%q: got %s", test, got)
		}
	}
}
