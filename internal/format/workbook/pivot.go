package workbook

import (
	"cmp"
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
		for c.addsRow(Table{Area: area}) {
			area.To.Row++
			c.calculator.pivots[i].grown = area.String()
		}
	}
}

// expirePivots has each pivot table whose source has changed refreshed when the file is opened.
func (c *change) expirePivots() (parts []ooxml.Part, err error) {
	var expired []Pivot
	for _, pivot := range c.calculator.pivots {
		if pivot.grown == "" && !c.changesSource(pivot) {
			continue
		}
		expired = append(expired, pivot)
		c.note("the pivot table %s on the sheet %s shows its old figures until a spreadsheet program opens the file", pivot.Name, pivot.Area.Sheet)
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
		editor.Append(root, "", "refreshOnLoad", "1", "refreshedDate", "", "refreshedDateIso", "")
		parts = append(parts, ooxml.Part{Name: pivot.cache, Content: editor.Bytes()})
	}
	for _, pivot := range expired {
		c.calculator.distrust(pivot.Area)
	}
	return parts, nil
}

// changesSource takes a source that cannot be followed for one that has changed.
func (c *change) changesSource(pivot Pivot) bool {
	cells := view{calculator: c.calculator, sheet: c.book.sheet(pivot.Area.Sheet)}
	return slices.ContainsFunc(slices.Concat(pivot.source.All("worksheetSource"), pivot.source.All("rangeSet")), func(source *ooxml.Node) bool {
		if source.RelationID() != "" { // it is in another file
			return false
		}
		area, ok := formula.ParseArea(source.Attr("ref"))
		if area.Sheet = cmp.Or(source.Attr("sheet"), pivot.Area.Sheet); !ok {
			area, ok = cells.Named(source.Attr("name"))
		}
		return !ok || cells.changed(area)
	})
}
