package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"skillgate/internal/format/notation"
	"skillgate/internal/text/plaintext"
)

// annotation is a comment, a form's field or the like, on a page.
type annotation struct {
	pdf
	handle references.FPDF_ANNOTATION
}

// annotations returns the fields of a page's form and its links with their places, and its comments.
func (p pdf) annotations(number int, out *writer) (fields, links []word, comments []string) {
	count, err := p.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page(number)})
	for i := 0; err == nil && i < count.Count; i++ {
		opened, err := p.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page(number), Index: i})
		if err != nil {
			continue
		}
		a := annotation{p, opened.Annotation}
		switch kind := a.value("Subtype"); {
		case kind == "Widget":
			place := orZero(p.engine.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a.handle})).Rect
			if text := a.field(); text != "" {
				fields = append(fields, word{text: text, from: place, to: place})
			}
		case kind == "Link":
			if address := a.address(); address != "" && len(links) < maxPageLinks {
				place := orZero(p.engine.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a.handle})).Rect
				links = append(links, word{text: address, from: place, to: place})
			} else if address != "" {
				out.leaveOut("the addresses of some links")
			}
		case kind == "FileAttachment":
			comments = append(comments, out.unread("Attached file "+a.value("Contents")))
		case kind != "Popup" && a.value("Contents") != "":
			comments = append(comments, commentMark("", a.value("T"), a.value("Contents")))
		case kind == "Ink" || kind == "Stamp" || kind == "StrikeOut":
			comments = append(comments, out.unread(kind+" mark"))
		}
		_, _ = p.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: a.handle}) // only frees memory
	}
	return fields, links, comments
}

// orZero takes a failed call of PDFium for an empty answer, as it fails when asked for what is absent.
func orZero[T any](answer *T, err error) (value T) {
	if err != nil {
		return value
	}
	return *answer
}

func (a annotation) value(key string) string {
	return plaintext.OneLine(orZero(a.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a.handle, Key: key})).Value)
}

// field words a field and its answer. It asks the form, since a field may inherit both from its parents.
func (a annotation) field() string {
	form := a.form()
	name := cmp.Or(
		orZero(a.engine.FPDFAnnot_GetFormFieldAlternateName(&requests.FPDFAnnot_GetFormFieldAlternateName{FormHandle: form, Annotation: a.handle})).FormFieldAlternateName,
		orZero(a.engine.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: form, Annotation: a.handle})).FormFieldName,
		a.value("T"))
	answer := cmp.Or(orZero(a.engine.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: form, Annotation: a.handle})).FormFieldValue, a.value("V"))
	switch orZero(a.engine.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: form, Annotation: a.handle})).FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_PUSHBUTTON:
		return ""
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX:
		answer = notation.Box(cmp.Or(a.value("AS"), answer, "Off") != "Off") // AS is the state in which it is drawn
	case enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		// The value is that of the whole group of buttons.
		if state := a.value("AS"); state == "Off" || answer == "Off" && state == "" {
			answer = notation.Box(false)
		} else if state != "" {
			answer = notation.Box(true) + " " + state
		}
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		answer = cmp.Or(a.chosenOptions(), answer)
	case enums.FPDF_FORMFIELD_TYPE_SIGNATURE:
		if orZero(a.engine.FPDFAnnot_HasKey(&requests.FPDFAnnot_HasKey{Annotation: a.handle, Key: "V"})).HasKey {
			answer = "a signature, not checked"
		} else if orZero(a.engine.FPDF_GetSignatureCount(&requests.FPDF_GetSignatureCount{Document: a.document})).Count > 0 {
			answer = "a place for a signature"
		}
	}
	return "[Field " + plaintext.OneLine(name) + ": " + cmp.Or(plaintext.OneLine(answer), notFilledIn) + "]"
}

// chosenOptions returns what a list shows as chosen. Its value is only the first of them, and may be a code.
func (a annotation) chosenOptions() string {
	var chosen []string
	form := a.form()
	for i := range orZero(a.engine.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: form, Annotation: a.handle})).OptionCount {
		if orZero(a.engine.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: form, Annotation: a.handle, Index: i})).IsOptionSelected {
			chosen = append(chosen, orZero(a.engine.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: form, Annotation: a.handle, Index: i})).OptionLabel)
		}
	}
	return strings.Join(chosen, "; ")
}

// formOnDemand opens the file's form at its first use. Nothing is drawn or run, so the required callbacks do nothing.
func (p pdf) formOnDemand() func() references.FPDF_FORMHANDLE {
	return sync.OnceValue(func() references.FPDF_FORMHANDLE {
		return orZero(p.engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: p.document, FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		}})).FormHandle
	})
}

// placeField puts a field among the words of the nearest line at its height, since the words
// beside a box say what it answers. It reports whether there is such a line.
func placeField(field word, lines [][]word) bool {
	bottom, top := min(field.from.Bottom, field.from.Top), max(field.from.Bottom, field.from.Top)
	best, least := -1, float32(math.MaxFloat32)
	for i, words := range lines {
		first, last := words[0].from, words[len(words)-1].to
		middle := (first.Top + first.Bottom) / 2
		if distance := max(first.Left-field.to.Right, field.from.Left-last.Right, 0); bottom <= middle && middle <= top && distance < least {
			best, least = i, distance
		}
	}
	if best < 0 {
		return false
	}
	words := lines[best]
	at := slices.IndexFunc(words, func(w word) bool { return w.from.Left+w.to.Right > field.from.Left+field.to.Right })
	if at < 0 {
		at = len(words)
	}
	// The line keeps its own size and height.
	field.index, field.from.Top, field.from.Bottom, field.to.Bottom = words[0].index, words[0].from.Top, words[0].from.Bottom, words[0].to.Bottom
	lines[best] = slices.Insert(words, at, field)
	return true
}
