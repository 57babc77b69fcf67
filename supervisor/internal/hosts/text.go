package hosts

import (
	"bufio"
	"bytes"
	"crypto/hpke"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"sync"
)

// A channel with a terminal carries its bytes as lines of text, because raw mode does not make it transparent:
//
//   - ssh and AWS's session plugin end the session on "~." after a newline.
//   - The plugin turns a lone line feed into a carriage return.
//   - AWS's agent holds back or drops output that is not valid UTF-8.
//   - Errors, broadcasts and the plugin's own messages arrive in the same stream.
//
// A frame is "{berth:", base64, "}" and a newline. Text between frames is ignored.
//
// What a terminal shows is often recorded, as by ECS's session logs, and here that would be the host's environment,
// pane tokens and files. So each end first sends a new public key, and then an HPKE encapsulation for the other's.
// All later frames are sealed, which also reveals one that is changed, lost or repeated. The keys are not
// authenticated: whoever can write to the channel has a shell there anyway.
//
// A frame that seals no bytes ends the stream, as a terminal passes on no end of file.
const (
	frameOpen  = "{berth:"
	frameClose = '}'
	// frameBytes keeps a frame within the default buffer of a bufio.Reader.
	frameBytes = 3000
)

var errGarbled = errors.New("the channel has garbled or lost some bytes")

// openText exchanges keys with the other end of a terminal, which does the same.
func openText(from *bufio.Reader, to io.Writer) (*textReader, *textWriter, error) {
	kem, kdf, aead := hpke.MLKEM768X25519(), hpke.HKDFSHA256(), hpke.AES256GCM()
	exchange := func(ours []byte) ([]byte, error) {
		if err := writeFrame(to, ours); err != nil {
			return nil, errEnded
		}
		return readFrame(from)
	}
	private, err := kem.GenerateKey()
	if err != nil {
		return nil, nil, err
	}
	theirs, err := exchange(private.PublicKey().Bytes())
	if err != nil {
		return nil, nil, err
	}
	public, err := kem.NewPublicKey(theirs)
	if err != nil {
		return nil, nil, errGarbled
	}
	encapsulated, sender, err := hpke.NewSender(public, kdf, aead, nil)
	if err != nil {
		return nil, nil, err
	}
	theirs, err = exchange(encapsulated)
	if err != nil {
		return nil, nil, err
	}
	recipient, err := hpke.NewRecipient(theirs, private, kdf, aead, nil)
	if err != nil {
		return nil, nil, errGarbled
	}
	return &textReader{from: from, recipient: recipient}, &textWriter{to: to, sender: sender}, nil
}

// A textWriter writes sealed frames.
type textWriter struct {
	to     io.Writer
	mu     sync.Mutex
	sender *hpke.Sender
}

func (w *textWriter) Write(p []byte) (n int, err error) {
	for piece := range slices.Chunk(p, frameBytes) {
		if err := w.seal(piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// Close gives the reader its end of file.
func (w *textWriter) Close() error { return w.seal(nil) }

func (w *textWriter) seal(piece []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	sealed, err := w.sender.Seal(nil, piece)
	if err != nil {
		return err
	}
	return writeFrame(w.to, sealed)
}

// A textReader reads what a [textWriter] wrote.
type textReader struct {
	from      *bufio.Reader
	recipient *hpke.Recipient
	pending   []byte
}

func (r *textReader) Read(p []byte) (n int, err error) {
	if len(r.pending) == 0 {
		r.pending, err = r.unseal()
	}
	n = copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, err
}

func (r *textReader) unseal() ([]byte, error) {
	sealed, err := readFrame(r.from)
	if err != nil {
		return nil, err
	}
	piece, err := r.recipient.Open(nil, sealed)
	switch {
	case err != nil:
		return nil, errGarbled
	case len(piece) == 0:
		return nil, io.EOF
	}
	return piece, nil
}

// writeFrame makes one write, which a terminal does not mix with another program's.
func writeFrame(to io.Writer, body []byte) error {
	_, err := to.Write(append(base64.StdEncoding.AppendEncode([]byte(frameOpen), body), frameClose, '\n'))
	return err
}

func readFrame(from *bufio.Reader) ([]byte, error) {
	var last [len(frameOpen)]byte
	for !bytes.Equal(last[:], []byte(frameOpen)) {
		next, err := from.ReadByte()
		if err != nil {
			return nil, err
		}
		copy(last[:], last[1:])
		last[len(last)-1] = next
	}
	text, err := from.ReadSlice(frameClose)
	if err != nil {
		return nil, errGarbled
	}
	body, err := base64.StdEncoding.AppendDecode(nil, text[:len(text)-1])
	if err != nil {
		return nil, errGarbled
	}
	return body, nil
}
