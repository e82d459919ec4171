// Package epub finds the chapters of an e-book.
package epub

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/lazyregexp"
)

const containerPart = "META-INF/container.xml"

// errProtected is a book whose text is encrypted.
var errProtected = errors.New("the file is an e-book under copy protection (DRM), which cannot be read: ask the sender for a copy without it")

// Book is an open e-book.
type Book struct {
	Title   string
	Authors []string
	// Chapters name the parts in the order of reading.
	Chapters []string
	file     *ooxml.Package
}

// Is reports whether a ZIP file is an e-book.
func Is(file *ooxml.Package) bool { return file.Has(containerPart) && file.Has("mimetype") }

// Open reads the contents of a file of which Is holds.
func Open(file *ooxml.Package) (*Book, error) {
	container, err := file.Tree(containerPart)
	if err != nil {
		return nil, err
	}
	name := container.First("rootfile").Attr("full-path")
	contents, err := file.Tree(name)
	if err != nil {
		return nil, err
	}
	book := &Book{Title: contents.Child("metadata").First("title").Content(), file: file}
	for _, author := range contents.Child("metadata").All("creator") {
		book.Authors = append(book.Authors, author.Text)
	}
	parts, encrypted := map[string]string{}, map[string]bool{}
	for _, item := range contents.Child("manifest").All("item") {
		parts[item.Attr("id")] = partAt(path.Dir(name), item.Attr("href"))
	}
	encryption, _ := file.Tree("META-INF/encryption.xml") // most books have none
	for _, reference := range encryption.All("CipherReference") {
		encrypted[partAt("", reference.Attr("URI"))] = true
	}
	for _, entry := range contents.Child("spine").All("itemref") {
		part := parts[entry.Attr("idref")]
		if encrypted[part] {
			return nil, errProtected
		}
		if delete(parts, entry.Attr("idref")); part != "" {
			book.Chapters = append(book.Chapters, part)
		}
	}
	if len(book.Chapters) == 0 {
		return nil, ooxml.ErrDamaged
	}
	return book, nil
}

func partAt(folder, address string) string {
	address, _, _ = strings.Cut(address, "#")
	if unescaped, err := url.PathUnescape(address); err == nil {
		address = unescaped
	}
	return path.Join(folder, address)
}

var emptyElement = lazyregexp.New(`<(title|script|style|textarea|iframe|a|span|div|p|td|th|b|i|em|strong|sup|sub)(\s[^<>]*)?/>`)

// HTML returns a chapter. An HTML parser would take XHTML's <title/> for the start of a title, so such elements get an end tag.
func (b *Book) HTML(chapter string) ([]byte, error) {
	content, err := b.file.Bytes(chapter)
	return emptyElement().ReplaceAll(content, []byte("<$1$2></$1>")), err
}
