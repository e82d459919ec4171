package libreoffice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
)

// family is the formats of one of LibreOffice's parts.
type family struct {
	// pack is its package, and registry a file that comes with it.
	pack, registry string
	// zipped are the endings of its ZIP archives, the modern one first.
	zipped, others []string
}

var families = []family{
	{"libreoffice-writer", "writer.xcd", []string{".docx", ".docm", ".dotx", ".odt", ".ott"}, []string{".doc", ".dot", ".rtf", ".wps"}},
	{"libreoffice-calc", "calc.xcd", []string{".xlsx", ".xlsm", ".xltx", ".xlsb", ".ods", ".ots"}, []string{".xls", ".xlt", ".et"}},
	{"libreoffice-impress", "impress.xcd", []string{".pptx", ".pptm", ".potx", ".ppsx", ".odp", ".otp"}, []string{".ppt", ".pps", ".pot", ".dps"}},
}

func endingOf(name string) string { return strings.ToLower(path.Ext(name)) }

func familyOf(name string) (family, bool) {
	for _, f := range families {
		if slices.Contains(f.zipped, endingOf(name)) || slices.Contains(f.others, endingOf(name)) {
			return f, true
		}
	}
	return family{}, false
}

// Modern returns ".docx", ".xlsx" or ".pptx" for the name of an office file, and otherwise "".
func Modern(name string) string {
	if f, known := familyOf(name); known {
		return f.zipped[0]
	}
	return ""
}

func checkFormats(name, ending string) (family, error) {
	f, known := familyOf(name)
	switch {
	case !known:
		return f, errors.New("only a Word, Excel, PowerPoint, OpenDocument or RTF file can be converted, and its name must end as such")
	case ending != ".pdf" && ending != f.zipped[0]:
		return f, fmt.Errorf("a %s file can be saved as .pdf or %s", endingOf(name), f.zipped[0])
	}
	return f, nil
}

// startsAs takes markup under an old name too, since that is what many programs export.
func startsAs(name string, content []byte) bool {
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) || bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")) {
		return true
	}
	f, _ := familyOf(name)
	return slices.Contains(f.others, endingOf(name)) && len(content) > 0 && !bytes.Contains(content[:min(len(content), 512)], []byte{0, 0})
}

// Source gives the content to convert for a file.
type Source func(ctx context.Context, person child.Person, name string, file *sandbox.File) (io.Reader, error)

// Cached converts a session's file once, and then opens the result from the session's cache.
func (p *Program) Cached(ctx context.Context, root *sandbox.Root, person child.Person, name string, file *sandbox.File, ending string, source Source) (*sandbox.File, error) {
	cache, key := root.Cache(), "libreoffice "+ending+":"+file.Version()
	if entry := cache.Open(key); entry != nil {
		return entry, nil
	}
	content, err := source(ctx, person, name, file)
	if err != nil {
		return nil, err
	}
	converted, err := p.Convert(ctx, person, name, content, ending)
	if err != nil {
		return nil, err
	}
	err = cache.Put(key, bytes.NewReader(converted))
	if entry := cache.Open(key); entry != nil {
		return entry, nil
	}
	return nil, errors.Join(errors.New("the converted file could not be kept for reading: try again"), err)
}

// IsNeededFor reports whether a file can be read only after its conversion to what Modern gives.
func IsNeededFor(name string) bool {
	return slices.Contains([]string{".ppt", ".pps", ".dps", ".xlsb"}, endingOf(name))
}
