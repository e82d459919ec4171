package telegram

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// openLocal opens a file whose path a self-hosted server has given in place of a download. The server
// chooses the path, so only a regular file within LocalFiles is read, wherever links lead.
func (a *Adapter) openLocal(path string) (io.ReadCloser, error) {
	name, err := filepath.Rel(a.options.LocalFiles, path)
	if a.options.LocalFiles == "" || err != nil || !filepath.IsLocal(name) {
		return nil, errors.New("telegram: the server keeps the file on its disk, outside telegram.local_files: set that to the server's folder, mounted at the same path")
	}
	root, err := os.OpenRoot(a.options.LocalFiles)
	if err != nil {
		return nil, a.localError(err)
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would block
	if err != nil {
		return nil, a.localError(err)
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, a.localError(errors.New("the server named something that is no file"))
	}
	return file, nil
}

// localError hides the token, after which the server names its folders.
func (a *Adapter) localError(err error) error {
	return errors.New("telegram.local_files: " + a.hideToken(err.Error()))
}
