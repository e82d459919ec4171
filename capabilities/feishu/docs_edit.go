package feishu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	larkdocx "github.com/larksuite/oapi-sdk-go/v3/service/docx/v1"

	"skillgate/internal/format/markdown"
	"skillgate/internal/platforms/feishuapi"
)

const maxPassage = 100_000 // characters

type editArgs struct {
	URL string `json:"url"`
	Old string `json:"old" jsonschema:"text that occurs once: words within one paragraph or cell, or whole paragraphs"`
	New string `json:"new" jsonschema:"Markdown to put in its place; empty deletes it"`
}

// editDocument changes words within their block, or else replaces whole blocks.
func (c *client) editDocument(ctx context.Context, args editArgs) (written, error) {
	if err := errors.Join(checkLength("old", args.Old, maxPassage), checkLength("new", args.New, maxPassage)); err != nil {
		return written{}, err
	}
	l, err := c.document(ctx, args.URL)
	if err != nil {
		return written{}, err
	}
	blocks, err := c.listBlocks(ctx, l.token)
	if err != nil {
		return written{}, err
	}
	// The model has read Markdown, so old may be the text itself or the Markdown for it.
	old := []markdown.Block{{Text: markdown.Text{{Text: strings.TrimSpace(args.Old)}}}}
	found, err := blocks.find(l.token, args.Old)
	if errors.Is(err, errNoPassage) {
		old = parseMarkdown(args.Old)
		found, err = blocks.find(l.token, wordsOf(old))
	}
	if err != nil {
		return written{}, err
	}
	if text, inPlace := blocks.inlineReplacement(found, old, args); inPlace {
		elements := found.splice(styledLetters(old[0].Text), styledLetters(text))
		err = c.updateBlock(ctx, l.token, idOf(found[0].block), &larkdocx.UpdateBlockRequest{UpdateTextElements: &larkdocx.UpdateTextElementsRequest{Elements: elements}})
	} else {
		err = c.replaceBlocks(ctx, l.token, blocks, found, args.New)
	}
	return written{URL: l.address}, err
}

// parseMarkdown leaves out a to-do's box, which in a document is no part of the text.
func parseMarkdown(source string) []markdown.Block {
	blocks := markdown.Parse(source)
	for _, block := range blocks {
		if block.Marker != "" && len(block.Text) > 0 {
			for _, box := range []string{"☐ ", "☑ "} {
				block.Text[0].Text = strings.TrimPrefix(block.Text[0].Text, box)
			}
		}
	}
	return blocks
}

func wordsOf(blocks []markdown.Block) string {
	var words strings.Builder
	for _, block := range blocks {
		for _, text := range append(slices.Concat(block.Rows...), block.Text) {
			words.WriteString(text.String() + " ")
		}
	}
	return words.String()
}

// inlineReplacement returns the text to put into the passage's block, unless blocks have to come or go.
func (t tree) inlineReplacement(found passage, old []markdown.Block, args editArgs) (text markdown.Text, inPlace bool) {
	block, parsed := found[0].block, parseMarkdown(args.New)
	asWritten := markdown.Text{{Text: strings.TrimSpace(args.New)}}
	switch {
	case len(found.blocks()) > 1 || len(old) > 1:
		return nil, false
	case len(parsed) == 0: // a cell or a callout must keep one block
		parent := feishuapi.Value(t[feishuapi.Value(block.ParentId)])
		return nil, !found.isWhole() || len(parent.Children) == 1 && (parent.TableCell != nil || parent.Callout != nil || parent.GridColumn != nil)
	case block.Code != nil && old[0].Kind != markdown.Code:
		return asWritten, true
	case strings.Contains(args.New, "!["), block.Todo != nil && strings.Contains(args.Old, "[x]") != strings.Contains(args.New, "[x]"):
		return nil, false
	case len(parsed) == 1 && sameShape(old[0], parsed[0]):
		return parsed[0].Text, true
	}
	// Within a sentence, "1. " or "# " starts no list or heading.
	return asWritten, !found.isWhole() && old[0].Kind == markdown.Paragraph && old[0].Marker == "" && !strings.Contains(asWritten[0].Text, "\n")
}

func sameShape(a, b markdown.Block) bool {
	return a.Kind == b.Kind && a.Kind != markdown.Table && a.Level == b.Level && a.Marker == b.Marker && a.Quoted == b.Quoted
}

// replaceBlocks inserts before it deletes, so that a failure between the two loses nothing.
func (c *client) replaceBlocks(ctx context.Context, document string, blocks tree, found passage, replacement string) error {
	parent, old, err := blocks.siblings(found)
	if err != nil {
		return err
	}
	content, err := c.convert(ctx, replacement)
	if err != nil {
		return err
	}
	if len(content.batches) == 0 {
		return c.deleteBlocks(ctx, document, parent, old)
	}
	if err := c.insert(ctx, document, parent, slices.Index(blocks[parent].Children, old[len(old)-1])+1, content); err != nil {
		return fmt.Errorf("the old passage is still there: %w", err)
	}
	if err := c.deleteBlocks(ctx, document, parent, old); err != nil {
		return fmt.Errorf("the new passage was written after the old one, but removing the old one failed: %w", err)
	}
	return nil
}

// siblings returns the run of one block's children that holds the passage and nothing else.
func (t tree) siblings(found passage) (parent string, run []string, err error) {
	errPartial := errors.New("to replace several paragraphs, or to put in a list, table, picture or several paragraphs, old must be whole paragraphs, " +
		"whole tables, or list items with their sub-items, and have no picture or other object among them; else change one paragraph at a time")
	if !found.isWhole() {
		return "", nil, errPartial
	}
	touched := found.blocks()
	first, last := t.lineage(touched[0]), t.lineage(touched[len(touched)-1])
	depth := 0 // of the deepest block that is above both
	for depth+2 < min(len(first), len(last)) && first[depth+1] == last[depth+1] {
		depth++
	}
	// The cells of a table and the columns of a grid cannot be removed one by one.
	if above := t[first[depth]]; above.Table != nil || above.Grid != nil {
		depth--
	}
	children := t[first[depth]].Children
	run = children[slices.Index(children, first[depth+1]) : slices.Index(children, last[depth+1])+1]
	for _, id := range run {
		for _, block := range t.within(id) {
			isObject := textOf(block) == nil && len(block.Children) == 0 && block.Divider == nil
			if isObject || plainText(lettersOf(block)) != "" && !slices.Contains(touched, block) {
				return "", nil, errPartial
			}
		}
	}
	return first[depth], run, nil
}

// lineage returns the ids from the document's down to the block's.
func (t tree) lineage(block *larkdocx.Block) (ids []string) {
	for ; block != nil && !slices.Contains(ids, idOf(block)); block = t[feishuapi.Value(block.ParentId)] {
		ids = slices.Insert(ids, 0, idOf(block))
	}
	return ids
}

// deleteBlocks looks the blocks up anew, because Feishu deletes by position and someone may be typing.
func (c *client) deleteBlocks(ctx context.Context, document, parent string, ids []string) error {
	blocks, err := c.listBlocks(ctx, document)
	if err != nil {
		return err
	}
	children := feishuapi.Value(blocks[parent]).Children
	start := slices.Index(children, ids[0])
	if start < 0 || !slices.Equal(children[start:min(start+len(ids), len(children))], ids) {
		return errors.New("someone has changed the passage meanwhile: read the document again")
	}
	_, err = larkdocx.New(c.config).DocumentBlockChildren.BatchDelete(ctx, larkdocx.NewBatchDeleteDocumentBlockChildrenReqBuilder().
		DocumentId(document).BlockId(parent).ClientToken(uuid.NewString()).
		Body(&larkdocx.BatchDeleteDocumentBlockChildrenReqBody{StartIndex: &start, EndIndex: new(start + len(ids))}).Build())
	return err
}
