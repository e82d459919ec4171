package files

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// A folder that is sent may hold so many entries and bytes: the root may be a whole disk.
const (
	maxPackedEntries = 10_000
	maxPackedBytes   = 1 << 30
)

// zipName is the name under which a folder is sent.
func (at location) zipName() string {
	if at.Name == "." {
		return "files.zip"
	}
	return at.Name + ".zip"
}

// pack returns a folder as a ZIP file of at most limit bytes, which lies in the session's cache and so takes
// none of its quota. It counts the links, and the private files of other results, which it leaves out.
// packs is given the SHA-256 of each file.
func (at location) pack(ctx context.Context, limit int64, packs func(sum []byte)) (file *sandbox.File, leftOut int, err error) {
	if limit <= 0 {
		limit = store.MaxTurnFileBytes
	}
	packed, output := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		var err error
		leftOut, err = at.writeZip(ctx, &limitedWriter{Writer: output, limit: limit}, packs)
		output.CloseWithError(err)
		ended <- err
	}()
	cache, key := at.root.Cache(), "folder "+rand.Text()
	defer cache.Remove(key)
	err = cache.Put(key, packed)
	packed.CloseWithError(err)
	if err := <-ended; err != nil {
		return nil, 0, err
	}
	if file = cache.Open(key); file == nil {
		return nil, 0, errors.Join(errors.New("the folder could not be packed: send its files one by one"), err)
	}
	return file, leftOut, nil
}

func (at location) writeZip(ctx context.Context, output io.Writer, packs func(sum []byte)) (leftOut int, err error) {
	archive := zip.NewWriter(output)
	var entries, files int
	var size int64
	err = at.root.Walk(at.path, func(name string, info fs.FileInfo) error {
		if entries, size = entries+1, size+info.Size(); entries > maxPackedEntries || size > maxPackedBytes {
			return fmt.Errorf("%w: a folder that is sent may hold %d files and %d MB; send a part of it", sandbox.ErrTooLarge, maxPackedEntries, maxPackedBytes>>20)
		}
		if isPrivate(name) && !isPrivate(at.Name) || !info.IsDir() && !info.Mode().IsRegular() {
			leftOut++
			return fs.SkipDir
		}
		header := &zip.FileHeader{Name: path.Clean(strings.TrimPrefix(name, at.Name+"/")), Method: zip.Deflate, Modified: info.ModTime()}
		if header.SetMode(info.Mode() | 0o644); info.IsDir() {
			header.Name += "/"
		}
		part, err := archive.CreateHeader(header)
		if err != nil || info.IsDir() {
			return err
		}
		file, err := at.root.Open(name)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		defer file.Close()
		files++
		sum := sha256.New()
		if _, err := io.Copy(io.MultiWriter(part, sum), file); err != nil {
			return err
		}
		packs(sum.Sum(nil))
		return ctx.Err()
	})
	if err == nil && files == 0 {
		err = errors.New("the folder holds no files to send")
	}
	if err != nil {
		return 0, err
	}
	return leftOut, archive.Close()
}

type limitedWriter struct {
	io.Writer
	written, limit int64
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.written += int64(len(p)); w.written > w.limit {
		return 0, fmt.Errorf("%w: as a ZIP the folder has more than the %d bytes that can be sent; send a part of it", sandbox.ErrTooLarge, w.limit)
	}
	return w.Writer.Write(p)
}
