package workbook

import (
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/lazyregexp"
)

var (
	// fixedElements are those whose ref stays on its cells. The ref and sqref of all others grow with a list.
	fixedElements = []string{"mergeCell", "hyperlink", "comment", "threadedComment", "location"}
	// formulaElements hold a formula as their text.
	formulaElements = []string{"f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula"}
	// listElements may not be left empty.
	listElements = strings.Fields("mergeCells hyperlinks dataValidations conditionalFormattings ignoredErrors protectedRanges rowBreaks " +
		"sparklines sparklineGroups ext extLst")
)

// follower has the references in a part's elements follow the rows.
type follower struct {
	*rowChange
	editor *ooxml.Editor
	// on is the sheet that the part belongs to. It is empty for one whose references all name their sheet.
	on string
	// origin is the former row for which the formulas of a rule or a column are written, and top the new one.
	origin, top int
}

func (f follower) replace(node *ooxml.Node) {
	if markup := f.markup(node); markup != f.editor.Outer(node) {
		f.editor.Replace(node, markup)
	}
}

// markup returns an element as it is afterwards, or "" if its cells are all deleted.
func (f follower) markup(node *ooxml.Node) string {
	if node.Name == "colBreaks" {
		return f.editor.Outer(node)
	}
	attrs, ok := f.attributes(node)
	if !ok {
		return ""
	}
	f.findOrigin(node)
	content := f.editor.Inner(node)
	switch {
	case len(node.Children) > 0:
		var count int
		if content, count = f.children(node); count < len(node.Children) {
			if count == 0 && slices.Contains(listElements, node.Name) || node.Name == "sparklineGroup" && !strings.Contains(content, "sparklines") {
				return ""
			}
			for _, name := range []string{"count", "manualBreakCount"} {
				if node.Attr(name) != "" {
					attrs = append(attrs, name, strconv.Itoa(count))
				}
			}
		}
	case node.Name == "sqref" && f.on == f.Sheet:
		content = f.moveAreas(node.Text, f.Grown)
	case node.Name == "definedName":
		if moved := f.Fixed(node.Text, ""); moved != node.Text {
			content = ooxml.Escape(moved)
		}
	case slices.Contains(formulaElements, node.Name):
		if moved := f.formula(node.Text); moved != node.Text {
			content = ooxml.Escape(moved)
		}
	}
	if len(attrs) == 0 && content == f.editor.Inner(node) {
		return f.editor.Outer(node)
	}
	return node.StartTag(attrs...) + content + node.EndTag()
}

// children returns an element's content, and how many children are left.
func (f follower) children(node *ooxml.Node) (markup string, count int) {
	var content strings.Builder
	done := node.Inner
	for _, child := range node.Children {
		markup := f.markup(child)
		if f.on == f.Sheet && (child.Name == "from" || child.Name == "to") {
			markup = f.corner(node, child)
		}
		if markup != "" {
			count++
		}
		content.Write(f.editor.Source[done:child.Start])
		content.WriteString(markup)
		done = child.End
	}
	content.Write(f.editor.Source[done:node.Close])
	return content.String(), count
}

// attributes returns those that change, as StartTag takes them. It is false if the element is to go.
func (f follower) attributes(node *ooxml.Node) (attrs []string, ok bool) {
	set := func(name, value string) {
		if value != node.Attr(name) {
			attrs = append(attrs, name, value)
		}
	}
	switch {
	case node.Name == "hyperlink" && node.RelationID() == "":
		set("location", f.moveUnlessLost(node.Attr("location")))
	case node.Name == "cfvo":
		set("val", f.Fixed(node.Attr("val"), f.on))
	case node.Name == "sp":
		set("textlink", f.moveUnlessLost(node.Attr("textlink")))
	}
	if f.on != f.Sheet || node.Name == "selection" || node.Name == "dimension" {
		return attrs, true
	}
	move := f.Grown
	if slices.Contains(fixedElements, node.Name) {
		move = f.Exact
	}
	for _, name := range []string{"ref", "sqref"} {
		if list := node.Attr(name); list != "" {
			moved := f.moveAreas(list, move)
			if set(name, moved); moved == "" || node.Name == "mergeCell" && !strings.Contains(moved, ":") {
				return nil, false
			}
		}
	}
	if node.Name == "brk" {
		next, kept := f.Row(node.Int("id") + 1) // a page break is above the next row
		set("id", strconv.Itoa(next-1))
		return attrs, kept
	}
	return attrs, node.Child("sqref") == nil || f.moveAreas(node.Child("sqref").Text, move) != ""
}

// findOrigin notes the first row of a rule that covers several: its formulas are written for that one.
func (f *follower) findOrigin(node *ooxml.Node) {
	if f.on != f.Sheet || node.Name != "conditionalFormatting" && node.Name != "dataValidation" {
		return
	}
	list := node.Attr("sqref") + node.Child("sqref").Content()
	f.origin, f.top = topRow(list), topRow(f.moveAreas(list, f.Grown))
}

func topRow(list string) (top int) {
	for _, text := range strings.Fields(list) {
		if area, ok := formula.ParseArea(text); ok && (top == 0 || area.From.Row < top) {
			top = area.From.Row
		}
	}
	return top
}

func (f follower) formula(text string) string {
	row, kept := f.Row(f.origin)
	if f.origin == 0 || kept && row == f.top {
		return f.Formula(text, f.on, 0)
	}
	// The first row is deleted, or others come before it: the formula goes by way of one that stays.
	if !kept {
		text = formula.Mover(text)(formula.Ref{Row: f.Former(row) - f.origin})
	}
	return formula.Mover(f.Formula(text, f.on, 0))(formula.Ref{Row: f.top - row})
}

func (f follower) moveUnlessLost(reference string) string {
	if moved := f.Formula(reference, f.on, 0); !strings.Contains(moved, "#REF!") {
		return moved
	}
	return reference
}

// corner moves one corner of a chart, a picture or a control. It keeps its size, unless it is set to stretch with its cells.
func (f follower) corner(anchor, corner *ooxml.Node) string {
	node, markup := corner.Child("row"), f.editor.Outer(corner)
	if node == nil || anchor.Attr("editAs") == "absolute" {
		return markup
	}
	row, _ := strconv.Atoi(node.Text) // rows count from 0 here, which is also what a bad one gives
	top, _ := strconv.Atoi(anchor.Child("from", "row").Content())
	movedTop, _ := f.Row(top + 1)
	moved := row + movedTop - 1 - top
	if stretched, _ := f.Row(row + 1); anchor.Attr("editAs") != "oneCell" && stretched > movedTop {
		moved = stretched - 1
	}
	if moved == row {
		return markup
	}
	return strings.Replace(markup, f.editor.Outer(node), node.StartTag()+strconv.Itoa(moved)+node.EndTag(), 1)
}

// follow rewrites a part that belongs to a sheet, or to none.
func (r *rowChange) follow(part, on string) error {
	editor, root, err := r.book.file.Edit(part, "", nil)
	if err != nil {
		return err
	}
	follower{rowChange: r, editor: editor, on: on}.replace(root)
	r.keep(part, editor)
	return nil
}

// rewriteOthers has names, tables, charts, comments and pivot tables follow the rows.
func (r *rowChange) rewriteOthers() error {
	if err := r.follow(r.book.main, ""); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, sheet := range slices.Concat(r.book.Sheets, r.book.Charts) {
		if err := r.followRelations(sheet.part, sheet.Name, seen); err != nil {
			return err
		}
	}
	for _, table := range r.before.tables {
		if err := r.followTable(table); err != nil {
			return err
		}
	}
	for _, pivot := range r.before.pivots {
		if err := r.followPivotSource(pivot, seen); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowChange) followRelations(part, on string, seen map[string]bool) error {
	relations, err := r.book.file.Relations(part)
	for _, relation := range relations {
		if err != nil || seen[relation.Target] || !r.book.file.Has(relation.Target) {
			continue
		}
		switch seen[relation.Target] = true; relation.Type {
		case "drawing":
			if err = r.follow(relation.Target, on); err == nil {
				err = r.followRelations(relation.Target, "", seen)
			}
		case "chart", "chartEx", "comments", "threadedComment", "pivotTable":
			err = r.follow(relation.Target, on)
		case "vmlDrawing", "ctrlProp":
			err = r.followShapes(relation.Target, on)
		}
	}
	return err
}

func (r *rowChange) followTable(table Table) error {
	editor, root, err := r.book.file.Edit(table.part, "", nil)
	if err != nil {
		return err
	}
	f := follower{rowChange: r, editor: editor, on: table.Area.Sheet}
	if f.on != r.Sheet {
		f.replace(root)
		r.keep(table.part, editor)
		return nil
	}
	data, _ := r.Grown(table.Data().Rows())
	f.origin, f.top = table.Data().From.Row, data.From
	area, filter := table.Area, table.Area
	var attrs []string
	if _, kept := r.Row(table.Area.To.Row); !kept && table.Totals > 0 {
		table.Totals, attrs = 0, []string{"totalsRowCount", "", "totalsRowShown", "0"}
	}
	area.From.Row, area.To.Row = data.From-table.Headers, data.To+table.Totals
	filter.From.Row, filter.To.Row = area.From.Row, data.To
	var content strings.Builder
	for _, node := range root.Children {
		if node.Name == "autoFilter" {
			inner, _ := f.children(node)
			content.WriteString(node.StartTag("ref", filter.String()) + inner + node.EndTag())
		} else {
			content.WriteString(f.markup(node))
		}
	}
	editor.Replace(root, root.StartTag(append(attrs, "ref", area.String())...)+content.String()+root.EndTag())
	r.keep(table.part, editor)
	if area != table.Area {
		r.note("the table %s is now %s", table.Name, area)
	}
	return nil
}

func (r *rowChange) followPivotSource(pivot Pivot, seen map[string]bool) error {
	source := pivot.source.Child("worksheetSource")
	altered := pivot.reads(r.before, r.Alters)
	if altered {
		r.notes = append(r.notes, pivot.staleNote())
	}
	isHere := source.Attr("ref") != "" && source.RelationID() == "" && r.book.sheet(source.Attr("sheet")) == r.sheet
	if seen[pivot.cache] || !altered && !isHere {
		return nil
	}
	seen[pivot.cache] = true
	editor, root, err := r.book.file.Edit(pivot.cache, "", nil)
	if err != nil {
		return err
	}
	if moved := r.moveAreas(source.Attr("ref"), r.Grown); isHere && moved != "" {
		editor.Append(root.Child("cacheSource", "worksheetSource"), "", "ref", moved)
	}
	if altered {
		expire(editor, root)
	}
	r.keep(pivot.cache, editor)
	return nil
}

// The shapes of comments and controls are in VML, which is often not well-formed, and so is changed as text.
var (
	shapePattern     = lazyregexp.New(`(?s)<\w+:shape\s.*?</\w+:shape>`)
	shapeRowPattern  = lazyregexp.New(`(:Row>)(\d+)`)
	shapeSizePattern = lazyregexp.New(`(:Anchor>(?:[^,<]*,){2}\s*)(\d+)(,(?:[^,<]*,){3}\s*)(\d+)`)
	// linkPattern matches the cells that a control shows or sets.
	linkPattern = lazyregexp.New(`(:Fmla(?:Link|Range)>|fmla(?:Link|Range)=")([^<"]+)`)
)

func (r *rowChange) followShapes(part, on string) error {
	source, err := r.book.file.Bytes(part)
	if err != nil {
		return err
	}
	changed := linkPattern().ReplaceAllStringFunc(string(source), func(link string) string {
		groups := linkPattern().FindStringSubmatch(link)
		return groups[1] + r.Formula(groups[2], on, 0)
	})
	if on == r.Sheet {
		changed = shapePattern().ReplaceAllStringFunc(changed, r.moveShape)
	}
	if changed != string(source) {
		r.parts = append(r.parts, ooxml.Part{Name: part, Content: []byte(changed)})
	}
	return nil
}

// moveShape moves a comment's box with its cell, and a control with its first row.
func (r *rowChange) moveShape(shape string) string {
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // the patterns have checked it
		return n
	}
	cell, size, row := shapeRowPattern().FindStringSubmatch(shape), shapeSizePattern().FindStringSubmatch(shape), 0
	if cell != nil {
		row = number(cell[2])
	} else if size != nil {
		row = number(size[2])
	}
	moved, kept := r.Row(row + 1)
	by := func(text string) string { return strconv.Itoa(max(number(text)+moved-1-row, 0)) }
	if cell != nil {
		if shape = strings.Replace(shape, cell[0], cell[1]+by(cell[2]), 1); !kept {
			return ""
		}
	}
	if size != nil {
		shape = strings.Replace(shape, size[0], size[1]+by(size[2])+size[3]+by(size[4]), 1)
	}
	return shape
}
