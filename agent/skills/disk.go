package skills

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// stamp is how a file looked when it was read.
type stamp struct {
	path string
	info fs.FileInfo // nil if there was no file
	// recent is set if the file was written within the last tick of the file system's clock. Its time then cannot show that it is
	// unchanged, since a second write in that tick would leave the same time.
	recent bool
}

func newStamp(dir, name string) stamp {
	s := stamp{path: filepath.Join(dir, filepath.FromSlash(name))}
	if s.info, _ = os.Stat(s.path); s.info != nil {
		tick := 50 * time.Millisecond
		if s.info.ModTime().Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		s.recent = time.Since(s.info.ModTime()).Abs() < tick
	}
	return s
}

func (s stamp) changed() bool {
	now, _ := os.Stat(s.path)
	if now == nil || s.info == nil {
		return now != nil || s.info != nil
	}
	return s.recent || !os.SameFile(now, s.info) || !now.ModTime().Equal(s.info.ModTime()) ||
		now.Size() != s.info.Size() || now.Mode() != s.info.Mode()
}

func readFile(root *os.Root, name string, limit int) ([]byte, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("larger than the limit of %d KiB", limit>>10)
	}
	return data, err
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func decodeText(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return "", errors.New("not UTF-8 text: save it as UTF-8")
	}
	return lineEndings.Replace(string(data)), nil
}

// cause words an error without the path of the host that it may name.
func cause(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	return err.Error()
}
