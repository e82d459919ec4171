package docx

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	_ "image/jpeg" // for DecodeConfig
	_ "image/png"

	"github.com/yuin/goldmark/ast"

	"skillgate/internal/format/markdown"
	"skillgate/internal/format/ooxml"
)

const (
	// Drawings are measured in English Metric Units, and pixels count at 96 an inch.
	unitsPerTwip, unitsPerPixel = 635, 9525
	drawingURI                  = "http://schemas.openxmlformats.org/drawingml/2006/"
)

// picture draws one at its own size, or as large as fits.
func (d *document) picture(node *ast.Image, room int) {
	path := markdown.PicturePath(node)
	size, format, err := image.DecodeConfig(bytes.NewReader(d.pictures[path]))
	if err != nil || format != "png" && format != "jpeg" || size.Width == 0 || size.Height == 0 {
		d.err = cmp.Or(d.err, fmt.Errorf("the picture %s is damaged", path))
		return
	}
	if d.embedded[path] == "" {
		name := d.draft.FreeName("word/media/image%d." + format)
		d.embedded[path] = d.draft.Relate(d.main, "image", name)
		d.draft.Put(ooxml.Part{Name: name, Content: d.pictures[path]}, "image/"+format)
	}
	scale := min(unitsPerPixel, max(cmp.Or(room, d.textWidth), cellMargin)*unitsPerTwip/size.Width, d.textHeight*9/10*unitsPerTwip/size.Height)
	extent := fmt.Sprintf(`cx="%d" cy="%d"`, size.Width*scale, size.Height*scale)
	d.drawings++
	identity := fmt.Sprintf(`id="%d" name="Picture %[1]d" descr="%s"`, d.drawings, ooxml.Escape(markdown.WordsWithin(d.source, node)))
	d.add(`<w:r><w:drawing><wp:inline xmlns:wp="%[1]swordprocessingDrawing"><wp:extent %[2]s/><wp:docPr %[3]s/>`+
		`<a:graphic xmlns:a="%[1]smain"><a:graphicData uri="%[1]spicture"><pic:pic xmlns:pic="%[1]spicture">`+
		`<pic:nvPicPr><pic:cNvPr %[3]s/><pic:cNvPicPr/></pic:nvPicPr>`+
		`<pic:blipFill><a:blip r:embed="%[4]s"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>`+
		`<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext %[2]s/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>`+
		`</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>`, drawingURI, extent, identity, d.embedded[path])
}
