package feishu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/google/uuid"
	larkdocx "github.com/larksuite/oapi-sdk-go/v3/service/docx/v1"
	larkdrive "github.com/larksuite/oapi-sdk-go/v3/service/drive/v1"

	"skillgate/internal/format/picture"
	"skillgate/internal/platforms/feishuapi"
)

const (
	maxContent = 1_000_000 // characters
	// Feishu's limits for one insert.
	maxBlocks   = 1000
	maxPictures = 20

	maxPictureBytes = 20 << 20
	atEnd           = -1
)

// content is Markdown as blocks that are ready to be inserted.
type content struct {
	batches []batch
	// pictures holds the path in the sandbox for each picture's block.
	pictures map[string]string
}

// batch is one insert: top-level blocks, and all the blocks that they are made of.
type batch struct {
	top      []string
	blocks   []*larkdocx.Block
	pictures int
}

// convert has Feishu turn Markdown into blocks, and checks all that can be checked before a write.
func (c *client) convert(ctx context.Context, markdown string) (content, error) {
	if err := checkLength("the content", markdown, maxContent); err != nil || strings.TrimSpace(markdown) == "" {
		return content{}, err
	}
	answer, err := larkdocx.New(c.config).Document.Convert(ctx, larkdocx.NewConvertDocumentReqBuilder().
		Body(&larkdocx.ConvertDocumentReqBody{ContentType: new("markdown"), Content: &markdown}).Build())
	if err != nil {
		return content{}, err
	}
	result, blocks := content{pictures: map[string]string{}}, tree{}
	for _, image := range answer.Data.BlockIdToImageUrls {
		if result.pictures[feishuapi.Value(image.BlockId)], err = c.findPicture(feishuapi.Value(image.ImageUrl)); err != nil {
			return content{}, err
		}
	}
	for _, block := range answer.Data.Blocks {
		// These fields are read-only, and merge_info makes the insert fail.
		if block.ParentId = nil; block.Table != nil && block.Table.Property != nil {
			block.Table.Cells, block.Table.Property.MergeInfo = nil, nil
		}
		blocks[idOf(block)] = block
	}
	for _, top := range answer.Data.FirstLevelBlockIds {
		for _, id := range blocks.splitTable(top) {
			if err := result.add(id, blocks.within(id)); err != nil {
				return content{}, err
			}
		}
	}
	return result, nil
}

// add puts a top-level block into the last batch, or into a new one if that is full.
func (c *content) add(top string, blocks []*larkdocx.Block) error {
	pictures := 0
	for _, block := range blocks {
		if c.pictures[idOf(block)] != "" {
			pictures++
		}
	}
	if len(blocks) > maxBlocks || pictures > maxPictures {
		return fmt.Errorf("one list item, quote or table holds more than %d blocks or %d pictures: split it", maxBlocks, maxPictures)
	}
	if n := len(c.batches); n == 0 || len(c.batches[n-1].blocks)+len(blocks) > maxBlocks || c.batches[n-1].pictures+pictures > maxPictures {
		c.batches = append(c.batches, batch{})
	}
	last := &c.batches[len(c.batches)-1]
	last.top, last.blocks, last.pictures = append(last.top, top), append(last.blocks, blocks...), last.pictures+pictures
	return nil
}

// findPicture returns the path of the file that a Markdown picture names.
func (c *client) findPicture(target string) (string, error) {
	if strings.Contains(target, "://") || strings.HasPrefix(target, "data:") {
		return "", fmt.Errorf("the picture %.80q is not a file of this chat, and is not fetched: save it first and use its path, or make it a plain link", target)
	}
	_, err := c.readPicture(target)
	if unescaped, _ := url.PathUnescape(target); err != nil && unescaped != "" && unescaped != target {
		target = unescaped
		_, err = c.readPicture(target)
	}
	if err != nil {
		return "", fmt.Errorf("the picture %.80q: %w", target, err)
	}
	return target, nil
}

func (c *client) readPicture(path string) ([]byte, error) {
	file, err := c.workspace.options.Sandbox.ForCaller(c.caller).Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size() > maxPictureBytes {
		return nil, errors.New("it is larger than 20 MB")
	}
	data, err := io.ReadAll(file)
	if err == nil && !picture.Is(data[:min(len(data), picture.SniffBytes)]) {
		err = errors.New("it is not a picture such as PNG or JPEG")
	}
	return data, err
}

// insert adds content among a block's children. If it stops halfway, its error says what was written.
func (c *client) insert(ctx context.Context, document, parent string, index int, content content) error {
	var problems []error
	for i, b := range content.batches {
		answer, err := larkdocx.New(c.config).DocumentBlockDescendant.Create(ctx, larkdocx.NewCreateDocumentBlockDescendantReqBuilder().
			DocumentId(document).BlockId(parent).ClientToken(uuid.NewString()).
			Body(&larkdocx.CreateDocumentBlockDescendantReqBody{ChildrenId: b.top, Descendants: b.blocks, Index: &index}).Build())
		if err != nil && i == 0 {
			return fmt.Errorf("writing the content failed: %w", err)
		} else if err != nil {
			return errors.Join(append(problems, fmt.Errorf("only %d of %d parts of the content were written; all from %q on is missing: %w",
				i, len(content.batches), b.opening(), err))...)
		}
		if index != atEnd {
			index += len(b.top)
		}
		for _, relation := range answer.Data.BlockIdRelations {
			if file := content.pictures[feishuapi.Value(relation.TemporaryBlockId)]; file != "" {
				if err := c.fillPicture(ctx, document, feishuapi.Value(relation.BlockId), file); err != nil {
					problems = append(problems, fmt.Errorf("the text was written, but the picture %s is an empty frame: %w", file, err))
				}
			}
		}
	}
	return errors.Join(problems...)
}

// opening returns a batch's first words.
func (b batch) opening() string {
	for _, block := range b.blocks {
		if text := plainText(lettersOf(block)); text != "" {
			return fmt.Sprintf("%.60s", text)
		}
	}
	return ""
}

func (c *client) fillPicture(ctx context.Context, document, block, file string) error {
	data, err := c.readPicture(file)
	if err != nil {
		return err
	}
	uploaded, err := larkdrive.New(c.config).Media.UploadAll(ctx, larkdrive.NewUploadAllMediaReqBuilder().Body(&larkdrive.UploadAllMediaReqBody{
		FileName: new(path.Base(file)), ParentType: new("docx_image"), ParentNode: &block, Size: new(len(data)),
		Extra: new(fmt.Sprintf(`{"drive_route_token":%q}`, document)), File: bytes.NewReader(data),
	}).Build())
	if err != nil {
		return err
	}
	return c.updateBlock(ctx, document, block, &larkdocx.UpdateBlockRequest{ReplaceImage: &larkdocx.ReplaceImageRequest{Token: uploaded.Data.FileToken}})
}

func (c *client) updateBlock(ctx context.Context, document, block string, update *larkdocx.UpdateBlockRequest) error {
	_, err := larkdocx.New(c.config).DocumentBlock.Patch(ctx, larkdocx.NewPatchDocumentBlockReqBuilder().
		DocumentId(document).BlockId(block).ClientToken(uuid.NewString()).UpdateBlockRequest(update).Build())
	return err
}
