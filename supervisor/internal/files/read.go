package files

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/berth/berth/supervisor/api"
)

// An opener is an [os.Root], or anywhere.
type opener interface {
	Stat(name string) (fs.FileInfo, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
}

type anywhere struct{}

func (anywhere) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

// readFile is the one way in which any operation reads a file.
func readFile(ctx context.Context, from opener, name string, limit int) ([]byte, fs.FileInfo, error) {
	readable := func(info fs.FileInfo, err error) (fs.FileInfo, error) {
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, errFolder
		case !info.Mode().IsRegular():
			return nil, errIrregular
		case info.Size() > int64(limit):
			return nil, errTooLarge(limit)
		}
		return info, nil
	}
	// Merely opening a device or a FIFO has effects.
	if _, err := readable(from.Stat(name)); err != nil {
		return nil, nil, err
	}
	file, err := from.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := readable(file.Stat())
	if err != nil {
		return nil, nil, err
	}
	// A file may grow. One of the kernel's gives no true size, and may never end.
	defer context.AfterFunc(ctx, func() { file.Close() })()
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, int64(limit)+1)); err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	if content.Len() > limit {
		return nil, nil, errTooLarge(limit)
	}
	return content.Bytes(), info, nil
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content) }

func (p place) read(ctx context.Context, from opener, request Request) (api.FileContent, error) {
	if request.Commit != nil {
		return p.readCommitted(ctx, from, request)
	}
	content, _, err := readFile(ctx, from, p.name, p.MaxSize)
	if err != nil {
		return api.FileContent{}, err
	}
	return rangeOf(p.path, content, request)
}

func rangeOf(path string, content []byte, request Request) (api.FileContent, error) {
	part := api.FileContent{Path: path, Size: len(content), Binary: isBinary(content)}
	start, end := request.Offset, len(content)
	if start > end {
		return part, api.Errorf(api.Failed, "the file ends at offset %d", end)
	}
	for line := 1; line < request.Line; line++ {
		length := bytes.IndexByte(content[start:], '\n') + 1
		start += length
		if length == 0 || start == end {
			return part, api.Errorf(api.Failed, "the file ends with line %d", line)
		}
	}
	if !part.Binary {
		start = runeStart(content, start)
	}
	if 0 < request.Limit && request.Limit < end-start {
		end = start + request.Limit
		switch lines := bytes.LastIndexByte(content[start:end], '\n') + 1; {
		case part.Binary:
		case lines > 0:
			end = start + lines
		default:
			_, first := utf8.DecodeRune(content[start:])
			end = max(runeStart(content, end), start+first)
		}
	}
	if end < len(content) {
		part.Next = end
	}
	part.Content, part.Line = content[start:end], 1+bytes.Count(content[:start], []byte("\n"))
	return part, nil
}

// runeStart moves an offset back to the start of its character.
func runeStart(text []byte, offset int) int {
	for 0 < offset && offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
