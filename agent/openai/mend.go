package openai

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
)

// sendBody stands between the SDK and the network. Outward it puts in the body
// that holds the fields the SDK drops; inward it hands over a clean stream.
func (p *provider) sendBody(body []byte) doer {
	return func(request *http.Request) (*http.Response, error) {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
		if p.DisableStream {
			request.Header.Set("Accept", "application/json")
		}
		response, err := p.send(request, maxStreamBytes)
		if err != nil {
			return nil, err
		}
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, maxAnswerBytes)
		response.Body = &events{body: response.Body, lines: lines}
		return response, nil
	}
}

const done = "[DONE]"

// events reads any answer as nothing but data lines. Comments, which make the
// SDK abort or garble errors, are dropped; a plain JSON answer is one event; and
// the end of the body is an error, so that io.EOF from the SDK means [DONE].
type events struct {
	body    io.ReadCloser
	lines   *bufio.Scanner
	pending bytes.Buffer
	ended   bool
}

func (e *events) Read(p []byte) (int, error) {
	if e.pending.Len() == 0 {
		data, err := e.next()
		if err != nil {
			return 0, err
		}
		e.pending.WriteString("data:")
		if rest, isObject := bytes.CutPrefix(data, []byte("{")); isObject {
			// The space keeps the SDK from taking `{"error":`, which it may lose, for itself.
			e.pending.WriteString("{ ")
			data = rest
		}
		e.pending.Write(data)
		e.pending.WriteByte('\n')
	}
	return e.pending.Read(p)
}

func (e *events) next() ([]byte, error) {
	if e.ended {
		return []byte(done), nil
	}
	isError := false
	for e.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(e.lines.Bytes(), []byte("\uFEFF")))
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch value = bytes.TrimSpace(value); {
		case len(line) > 0 && (line[0] == '{' || line[0] == '['):
			return e.whole(slices.Clone(line))
		case len(value) == 0:
		case string(field) == "event":
			isError = string(value) == "error"
		case string(field) == "error", string(field) == "data" && isError:
			return slices.Concat([]byte(`{"error":`), value, []byte("}")), nil
		case string(field) == "data":
			e.ended = string(value) == done
			return value, nil
		}
	}
	if err := e.lines.Err(); err != nil {
		return nil, err
	}
	return nil, io.ErrUnexpectedEOF
}

// whole joins the remaining lines to the first of a plain JSON answer.
func (e *events) whole(data []byte) ([]byte, error) {
	for e.lines.Scan() {
		if data = append(data, e.lines.Bytes()...); len(data) > maxAnswerBytes {
			return nil, bufio.ErrTooLong
		}
	}
	e.ended = true
	if err := e.lines.Err(); err != nil {
		return nil, &brokenBodyError{err, len(data)}
	}
	return data, nil
}

// brokenBodyError says how many bytes of a plain JSON answer came before it broke off.
type brokenBodyError struct {
	error
	size int
}

func (e *brokenBodyError) Unwrap() error { return e.error }

// Close first reads a finished stream to its end, or the connection would be thrown away.
func (e *events) Close() error {
	if e.ended {
		_, _ = io.Copy(io.Discard, e.body)
	}
	return e.body.Close()
}
