package feishu

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	larkdocx "github.com/larksuite/oapi-sdk-go/v3/service/docx/v1"

	"skillgate/internal/platforms/feishuapi"
)

// tree is a document's blocks by id.
type tree map[string]*larkdocx.Block

func idOf(block *larkdocx.Block) string { return feishuapi.Value(block.BlockId) }

// within returns a block and all those below it, in reading order.
func (t tree) within(id string) (blocks []*larkdocx.Block) {
	seen := map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		if block := t[id]; block != nil && !seen[id] {
			blocks, seen[id] = append(blocks, block), true
			for _, child := range block.Children {
				visit(child)
			}
		}
	}
	visit(id)
	return blocks
}

// textOf returns a block's own text, or nil for a kind that has none. The title does not count.
func textOf(b *larkdocx.Block) *larkdocx.Text {
	return cmp.Or(b.Text, b.Heading1, b.Heading2, b.Heading3, b.Heading4, b.Heading5, b.Heading6, b.Heading7, b.Heading8, b.Heading9,
		b.Bullet, b.Ordered, b.Code, b.Quote, b.Todo)
}

func (c *client) listBlocks(ctx context.Context, document string) (tree, error) {
	const pageSize = 500
	blocks, err := collect(follow(func(token string) (page[larkdocx.Block], error) {
		answer, err := larkdocx.New(c.config).DocumentBlock.List(ctx,
			from(larkdocx.NewListDocumentBlockReqBuilder().DocumentId(document).PageSize(pageSize), token).Build())
		if err != nil {
			return page[larkdocx.Block]{}, err
		}
		return page[larkdocx.Block]{answer.Data.Items, answer.Data.HasMore, answer.Data.PageToken}, nil
	}))
	t := tree{}
	for i := range blocks {
		t[idOf(&blocks[i])] = &blocks[i]
	}
	return t, err
}

// splitTable returns the ids of tables that hold a table's rows and each fit one insert. Any other block stays whole.
func (t tree) splitTable(id string) (ids []string) {
	table := t[id]
	if table == nil || table.Table == nil || len(t.within(id)) <= maxBlocks {
		return []string{id}
	}
	property := feishuapi.Value(table.Table.Property)
	columns, size := max(feishuapi.Value(property.ColumnSize), 1), maxBlocks
	var part *larkdocx.Block
	for row := range slices.Chunk(table.Children, columns) {
		rowSize := 0
		for _, cell := range row {
			rowSize += len(t.within(cell))
		}
		if size += rowSize; size > maxBlocks || part == nil {
			part = &larkdocx.Block{BlockId: new(fmt.Sprint(id, "_", len(ids))), BlockType: table.BlockType, Table: &larkdocx.Table{Property: new(property)}}
			t[idOf(part)], ids, size = part, append(ids, idOf(part)), 1+rowSize
			property.HeaderRow = nil
		}
		part.Children = append(part.Children, row...)
		part.Table.Property.RowSize = new(len(part.Children) / columns)
	}
	return ids
}
