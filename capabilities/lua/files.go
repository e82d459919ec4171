package lua

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/sandbox"
)

const filesGroup = "cap_files"

// serveFiles carries out a script's file operation in the parent. The right is
// checked each time, so a job loses the files when its session does.
func (r *runner) serveFiles(ctx context.Context, caller agent.Caller, asked request) (answer reply, err error) {
	switch allowed, err := r.options.MayUse(ctx, caller, filesGroup); {
	case err != nil:
		return answer, capabilities.Unavailable("check the right to use files", err)
	case !allowed:
		return answer, errors.New("files are closed to this script: it needs the skill cap_files to be active, and its tools to need no approval")
	}
	root := r.options.Sandbox.ForCaller(caller)
	switch asked.Op {
	case opRead:
		answer.Data, err = readPart(root, asked.Path, asked.Offset, asked.Count, maxTransferBytes)
		if errors.Is(err, sandbox.ErrTooLarge) {
			err = fmt.Errorf("%w; read it in parts with files.read(path, offset, count)", err)
		}
	case opWrite:
		_, err = root.Write(asked.Path, strings.NewReader(asked.Data))
	case opList:
		answer.Names, err = root.List(asked.Path)
	}
	return answer, err
}

// readPart reads count bytes from offset, or all the rest if count is 0.
func readPart(root *sandbox.Root, path string, offset, count, limit int64) ([]byte, error) {
	if offset < 0 || count < 0 {
		return nil, errors.New("offset and count cannot be negative")
	}
	file, err := root.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if rest := max(file.Size()-offset, 0); count == 0 || count > rest {
		count = rest
	}
	if count > limit {
		return nil, fmt.Errorf("%w: %d bytes, where the limit is %d", sandbox.ErrTooLarge, count, limit)
	}
	return io.ReadAll(io.NewSectionReader(file, offset, count))
}
