package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

// messageReader passes on a child's JSON-RPC messages. Many programs also print a banner or their log there.
type messageReader struct {
	io.Closer
	lines  *bufio.Scanner
	unread []byte
}

func onlyMessages(stdout io.ReadCloser) io.ReadCloser {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessageBytes)
	return &messageReader{Closer: stdout, lines: lines}
}

func (r *messageReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if !r.lines.Scan() {
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		line := r.lines.Bytes()
		line = bytes.TrimSpace(line[max(bytes.IndexByte(line, '{'), 0):]) // a banner may lack its newline
		var message struct{ JSONRPC string }
		if json.Unmarshal(line, &message) == nil && message.JSONRPC != "" {
			r.unread = append(bytes.Clone(line), '\n')
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
