// Package picture makes the pictures in a sandbox fit to show to a model. They are
// decoded and scaled in a child process, once: the result is kept in the session's cache.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
)

const (
	// maxEdge and maxBytes bound what a model is sent. Providers scale larger pictures down themselves.
	maxEdge  = 1600
	maxBytes = 1 << 20
	// maxPixels bounds what is decoded.
	maxPixels = 64_000_000
	// SniffBytes is how much of a file's start Is needs.
	SniffBytes = 512
)

var errDamaged = errors.New("the picture is damaged, or not a JPEG, PNG, GIF, WebP, BMP or TIFF")

// sendable lists the formats that every provider with vision takes.
var sendable = []string{"image/jpeg", "image/png", "image/gif", "image/webp"}

// Is reports whether a file that starts so is a picture that can be shown.
func Is(start []byte) bool {
	mediaType := http.DetectContentType(start)
	// Text may start with "BM" too, but holds no NUL.
	isBMP := mediaType == "image/bmp" && bytes.IndexByte(start, 0) >= 0
	isTIFF := bytes.HasPrefix(start, []byte("II*\x00")) || bytes.HasPrefix(start, []byte("MM\x00*"))
	return slices.Contains(sendable, mediaType) || isBMP || isTIFF
}

// Show checks and scales the picture at path, and returns it for a message or a
// tool's result, without its Data. Its errors are fit for a model.
func Show(ctx context.Context, root *sandbox.Root, person child.Person, path string) (agent.Image, error) {
	file, err := root.Open(path)
	if err != nil {
		return agent.Image{}, err
	}
	defer file.Close()
	data, err := scaled(ctx, root.Cache(), person, file)
	return agent.Image{Path: path, MediaType: http.DetectContentType(data)}, err
}

// Load returns the picture at path as a model is sent it. A small one that cannot
// be decoded here comes as it is, since the provider's decoder may be more lenient.
func Load(ctx context.Context, root *sandbox.Root, person child.Person, path string) ([]byte, error) {
	file, err := root.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := scaled(ctx, root.Cache(), person, file)
	if (errors.Is(err, errDamaged) || errors.Is(err, child.ErrNotListed)) && file.Size() <= maxBytes {
		if original, readErr := io.ReadAll(file); readErr == nil && slices.Contains(sendable, http.DetectContentType(original)) {
			return original, nil
		}
	}
	return data, err
}

func scaled(ctx context.Context, cache sandbox.Cache, person child.Person, file *sandbox.File) ([]byte, error) {
	key := "picture " + file.Version()
	if cached := cache.Open(key); cached != nil {
		defer cached.Close()
		data := make([]byte, cached.Size())
		_, err := io.ReadFull(cached, data)
		return data, err
	}
	input := io.NewSectionReader(file, 0, file.Size())
	result, err := Job.Run(ctx, struct{}{}, child.Call{For: person, Streams: child.Streams{Input: input}})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the picture cannot be shown: %w", err)
	case result.Damaged:
		return nil, errDamaged
	}
	if err := cache.Put(key, bytes.NewReader(result.Data)); err != nil {
		slog.Warn("a scaled picture could not be kept", "error", err)
	}
	return result.Data, nil
}

// Ending returns the usual file ending of a picture that starts so.
func Ending(start []byte) string {
	switch format, isImage := strings.CutPrefix(http.DetectContentType(start), "image/"); {
	case !isImage:
		return ".tiff"
	case format == "jpeg":
		return ".jpg"
	default:
		return "." + format
	}
}
