package workbook

import (
	"cmp"
	"fmt"
	"slices"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// Pivot is a pivot table. Its cells hold what it showed when it was last refreshed.
type Pivot struct {
	Name string
	Area formula.Area
	// Stale says that it waits to be refreshed by the program that next opens the file.
	Stale bool

	cache  string
	source *ooxml.Node
	// grown is its source's new range, if rows are being added to that.
	grown string
}

// Pivots returns those of a sheet.
func (b *Book) Pivots(sheet *Sheet) ([]Pivot, error) {
	relations, err := b.file.Relations(sheet.part)
	var pivots []Pivot
	for _, relation := range relations {
		if relation.Type != "pivotTable" {
			continue
		}
		root, err := b.file.Tree(relation.Target)
		if err != nil {
			return nil, err
		}
		own, err := b.file.Relations(relation.Target)
		if err != nil {
			return nil, err
		}
		pivot := Pivot{Name: root.Attr("name"), cache: own.OfType("pivotCacheDefinition")}
		cache, err := b.file.Tree(pivot.cache)
		if err != nil {
			return nil, err
		}
		pivot.Area, _ = formula.ParseArea(root.Child("location").Attr("ref")) // a bad one holds no cell
		pivot.Area.Sheet, pivot.source = sheet.Name, cache.Child("cacheSource")
		// Each refresh writes its date, which expirePivots removes.
		pivot.Stale = cache.Flag("refreshOnLoad") && cache.Attr("refreshedDate") == ""
		pivots = append(pivots, pivot)
	}
	return pivots, err
}

// growPivotSources extends each source that is a plain range over the rows that are written just under it.
func (c *change) growPivotSources() {
	for i, pivot := range c.calculator.pivots {
		source := pivot.source.Child("worksheetSource")
		area, ok := formula.ParseArea(source.Attr("ref"))
		if !ok || source.RelationID() != "" || c.book.sheet(source.Attr("sheet")) != c.sheet {
			continue
		}
		for c.addsRow(Table{Table: formula.Table{Area: area}}) {
			area.To.Row++
			c.calculator.pivots[i].grown = area.String()
		}
	}
}

// expirePivots has each pivot table whose source has changed refreshed when the file is opened.
func (c *change) expirePivots() (parts []ooxml.Part, err error) {
	var expired []Pivot
	for _, pivot := range c.calculator.pivots {
		if pivot.grown == "" && !pivot.reads(c.calculator, view{calculator: c.calculator}.changed) {
			continue
		}
		expired = append(expired, pivot)
		c.note("%s", pivot.staleNote())
		if slices.ContainsFunc(parts, func(part ooxml.Part) bool { return part.Name == pivot.cache }) {
			continue
		}
		editor, root, err := c.book.file.Edit(pivot.cache, "", nil)
		if err != nil {
			return nil, err
		}
		if pivot.grown != "" {
			editor.Append(root.Child("cacheSource", "worksheetSource"), "", "ref", pivot.grown)
		}
		expire(editor, root)
		parts = append(parts, ooxml.Part{Name: pivot.cache, Content: editor.Bytes()})
	}
	for _, pivot := range expired {
		c.calculator.distrust(pivot.Area)
	}
	return parts, nil
}

func expire(editor *ooxml.Editor, cache *ooxml.Node) {
	editor.Append(cache, "", "refreshOnLoad", "1", "refreshedDate", "", "refreshedDateIso", "")
}

func (p Pivot) staleNote() string {
	return fmt.Sprintf("the pivot table %s on the sheet %s shows its old figures until a spreadsheet program opens the file", p.Name, p.Area.Sheet)
}

// reads reports whether test is true for an area of its source, or that source cannot be followed.
func (p Pivot) reads(c *calculator, test func(formula.Area) bool) bool {
	cells := view{c, place{c.book.sheet(p.Area.Sheet), formula.Ref{Row: 1, Column: 1}}}
	return slices.ContainsFunc(slices.Concat(p.source.All("worksheetSource"), p.source.All("rangeSet")), func(source *ooxml.Node) bool {
		if source.RelationID() != "" { // it is in another file
			return false
		}
		area, ok := formula.ParseArea(source.Attr("ref"))
		area.Sheet = cmp.Or(source.Attr("sheet"), p.Area.Sheet)
		if name, err := formula.Parse(source.Attr("name")); !ok && err == nil {
			area, ok = name.Reference(cells)
		}
		return !ok || test(area)
	})
}
