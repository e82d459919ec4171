package ooxml

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

const typesPart = "[Content_Types].xml"

// Splice puts markup in the place of Source[from:to].
func (e *Editor) Splice(from, to int, markup string) { e.splice(from, to, markup) }

// Repack returns the file that Write would write.
func Repack(base *Package, parts []Part) (*Package, error) {
	var packed bytes.Buffer
	if err := Write(&packed, base, parts); err != nil {
		return nil, err
	}
	return Open(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}

// Draft is a new file made from a template. What no relation leads to any more is left out, so the template's own content does not travel on.
type Draft struct {
	base  *Package
	parts map[string]Part
	types map[string]string
	// links holds the relations of the parts whose relations change.
	links map[string][]link
	err   error
}

type link struct {
	Relation
	markup string
}

// NewDraft starts from a template, less its author, title and preview.
func NewDraft(template *Package) *Draft {
	d := &Draft{base: template, parts: map[string]Part{}, types: map[string]string{}, links: map[string][]link{}}
	d.KeepRelations("", "officeDocument", "custom-properties", "classificationlabels")
	return d
}

// Put adds or replaces a part. One that is replaced may leave its content type empty.
func (d *Draft) Put(part Part, contentType string) {
	if d.parts[partKey(part.Name)] = part; contentType != "" {
		d.types[part.Name] = contentType
	}
}

// FreeName puts the first number into a pattern that gives the name of no part.
func (d *Draft) FreeName(pattern string) string {
	for n := 1; ; n++ {
		if name := fmt.Sprintf(pattern, n); !d.base.Has(name) && d.parts[partKey(name)].Name == "" {
			return name
		}
	}
}

func (d *Draft) linksOf(name string) []link {
	links, changed := d.links[name]
	if changed || !d.base.Has(RelationsPart(name)) {
		return links
	}
	relations, err := d.base.Relations(name)
	root, treeErr := d.base.Tree(RelationsPart(name))
	if d.err = cmp.Or(d.err, err, treeErr); d.err != nil {
		return nil
	}
	for i, node := range root.All("Relationship") {
		node.Prefix = ""
		links = append(links, link{relations[i], node.StartTag() + node.EndTag()})
	}
	return links
}

// KeepRelations drops a part's relations of all other types.
func (d *Draft) KeepRelations(name string, types ...string) {
	d.links[name] = slices.DeleteFunc(d.linksOf(name), func(l link) bool { return !slices.Contains(types, l.Type) })
}

// Relate adds a relation to another part, or for a hyperlink to an address, and returns its id.
func (d *Draft) Relate(name, kind, target string) string {
	links := d.linksOf(name)
	added := Relation{Type: kind, Target: target}
	for n := len(links) + 1; added.ID == "" || slices.ContainsFunc(links, func(l link) bool { return l.ID == added.ID }); n++ {
		added.ID = fmt.Sprint("rId", n)
	}
	written := added
	if kind != "hyperlink" {
		written.Target = relativeTo(path.Dir(name), target)
	}
	d.links[name] = append(links, link{added, written.Markup()})
	return added.ID
}

func relativeTo(folder, target string) string {
	if rest, within := strings.CutPrefix(target, folder+"/"); within || folder == "." {
		return rest
	}
	return "../" + relativeTo(path.Dir(folder), target)
}

// Write writes the file.
func (d *Draft) Write(out io.Writer) error {
	reached := map[string]bool{partKey(typesPart): true}
	d.reach("", reached)
	types, err := d.contentTypes(reached)
	if err = cmp.Or(d.err, err); err != nil {
		return err
	}
	for name, links := range d.links {
		var markup strings.Builder
		for _, l := range links {
			markup.WriteString(l.markup)
		}
		d.Put(XMLPart(RelationsPart(name), `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`+markup.String()+`</Relationships>`), "")
	}
	parts := []Part{types}
	for _, key := range slices.Sorted(maps.Keys(d.parts)) {
		parts = append(parts, d.parts[key])
	}
	for key := range d.base.parts {
		if !reached[key] {
			parts = append(parts, Part{Name: key})
		}
	}
	return Write(out, d.base, parts)
}

func (d *Draft) reach(name string, reached map[string]bool) {
	reached[partKey(name)], reached[partKey(RelationsPart(name))] = true, true
	for _, l := range d.linksOf(name) {
		if l.Type != "hyperlink" && !reached[partKey(l.Target)] {
			d.reach(l.Target, reached)
		}
	}
}

func (d *Draft) contentTypes(reached map[string]bool) (Part, error) {
	editor, root, err := d.base.Edit(typesPart, "", nil)
	if err != nil {
		return Part{}, err
	}
	for _, node := range root.All("Override") {
		if name := node.Attr("PartName"); !reached[partKey(name)] || d.types[d.parts[partKey(name)].Name] != "" {
			editor.Replace(node, "")
		}
	}
	var added strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d.types)) {
		fmt.Fprintf(&added, `<Override PartName="/%s" ContentType="%s"/>`, Escape(name), d.types[name])
	}
	editor.Append(root, root.Qualify(added.String()))
	return Part{typesPart, editor.Bytes()}, nil
}

// AsDocument returns the part that makes a template (.dotx, .potx, .xltx) a file of the usual kind, or none if it is one.
func (p *Package) AsDocument() ([]Part, error) {
	types, err := p.Bytes(typesPart)
	usual := strings.NewReplacer("wordprocessingml.template.main", "wordprocessingml.document.main", "presentationml.template.main", "presentationml.presentation.main",
		"spreadsheetml.template.main", "spreadsheetml.sheet.main").Replace(string(types))
	if usual == string(types) {
		return nil, err
	}
	return []Part{{typesPart, []byte(usual)}}, err
}
