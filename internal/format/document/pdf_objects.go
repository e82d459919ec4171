package document

import (
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const (
	// minPictureSide, in points, keeps icons and rules from counting as pictures.
	minPictureSide = 48
	// A drawing that is about square, with sides between these, may be a tick box.
	minBoxSide, maxBoxSide = 6, 20
	// The bar of a fraction, or the line through struck text, is at most so thick and so long, in points.
	maxBarThickness, maxBarLength = 2.5, 600
	// maxPageObjects bounds the work on a map or a plot, and maxBars that on a ruled page.
	maxPageObjects, maxBars = 20_000, 500
)

// artwork is what a page draws beside its text.
type artwork struct {
	hasPicture, hasBox bool
	// bars are the short level lines.
	bars []structs.FPDF_FS_RECTF
}

func (p pdf) artwork(number int) (art artwork) {
	count := orZero(p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page(number)})).Count
	art.hasPicture = count > maxPageObjects
	for i := range min(count, maxPageObjects) {
		object := orZero(p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page(number), Index: i})).PageObject
		kind := p.objectKind(object)
		if kind == enums.FPDF_PAGEOBJ_TEXT {
			continue
		}
		box := orZero(p.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
		width, height := box.Right-box.Left, box.Top-box.Bottom
		switch {
		case height <= maxBarThickness && width > height && width <= maxBarLength && len(art.bars) < maxBars:
			art.bars = append(art.bars, structs.FPDF_FS_RECTF{Left: box.Left, Top: box.Top, Right: box.Right, Bottom: box.Bottom})
		case min(width, height) >= minBoxSide && max(width, height) <= maxBoxSide && max(width-height, height-width) < 1:
			art.hasBox = true
		case !art.hasPicture && min(width, height) >= minPictureSide:
			art.hasPicture = p.holdsImage(object)
		}
	}
	return art
}

func (p pdf) objectKind(object references.FPDF_PAGEOBJECT) enums.FPDF_PAGEOBJ {
	return orZero(p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type
}

// holdsImage looks into groups of objects too, whose depth PDFium limits.
func (p pdf) holdsImage(object references.FPDF_PAGEOBJECT) bool {
	if kind := p.objectKind(object); kind != enums.FPDF_PAGEOBJ_FORM {
		return kind == enums.FPDF_PAGEOBJ_IMAGE
	}
	for i := range min(orZero(p.engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})).Count, maxPageObjects) {
		if p.holdsImage(orZero(p.engine.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})).PageObject) {
			return true
		}
	}
	return false
}
