package install

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

const maxLinkBytes = 4096

// unpack tells the format by the file's first bytes.
func unpack(archive, into string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	w, err := newWriter(into)
	if err != nil {
		return err
	}
	defer w.root.Close()
	content := bufio.NewReader(file)
	switch start, _ := content.Peek(4); {
	case bytes.HasPrefix(start, []byte("PK")):
		return w.unzip(archive)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return unreadable(err)
		}
		return w.untar(unzipped)
	case bytes.HasPrefix(start, []byte("BZh")):
		return w.untar(bzip2.NewReader(content))
	}
	return w.untar(content)
}

func unreadable(err error) error {
	return fmt.Errorf("it is not a whole zip, tar, tar.gz or tar.bz2 archive: %w", err)
}

func (w *writer) untar(content io.Reader) error {
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return unreadable(err)
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeLink:
			err = w.addCopy(header.Name, header.FileInfo().Mode(), w.root, header.Linkname)
		case tar.TypeSymlink:
			err = w.add(header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		default:
			err = w.add(header.Name, header.FileInfo().Mode(), archive)
		}
		if err != nil {
			return err
		}
	}
}

func (w *writer) unzip(name string) error {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return unreadable(err)
	}
	defer archive.Close()
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return unreadable(err)
		}
		err = w.add(strings.ReplaceAll(entry.Name, `\`, "/"), entry.Mode(), content) // Windows writes backslashes
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
