package document

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"io"
	"os"
	"syscall"
	"testing/fstest"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"skillgate/internal/format/fonts"
	"skillgate/internal/format/ooxml"
)

const (
	// pagePixels is a page's longer side, at which small print can be read.
	pagePixels  = 1568
	jpegQuality = 85
	// maxListedPages is how many pages without text a result names.
	maxListedPages = 200
	// compileWorkers is as many as a child process has cores.
	compileWorkers = 2
)

const seeThePage = "the pictures and drawings that the text marks, and any words in them: files_read with page shows them"

// pdf is a file that is open in PDFium. Nothing is closed, since the process ends with the job.
type pdf struct {
	engine   pdfium.Pdfium
	document references.FPDF_DOCUMENT
	pages    int
	form     func() references.FPDF_FORMHANDLE
}

func convertPDF(r request, file *io.SectionReader, out *writer) (info Info, err error) {
	font := boxFont()
	if r.Page > 0 {
		if font = installedFont(r.FontDirs); font == nil {
			info.Note = "the server has no Chinese font, so Chinese whose font is not in the file is missing from the picture; its operator can " + fonts.Advice
		}
	}
	engine, err := startEngine(r.ProgramDir, font)
	if err != nil {
		return info, errors.New("the PDF reader could not be started on this server")
	}
	p, err := openPDF(engine, file)
	if err != nil {
		return info, err
	}
	if r.Page > 0 {
		info.Pages = p.pages
		return info, p.render(r.Page, out.out)
	}
	return p.write(out), nil
}

func installedFont(dirs []string) []byte {
	font := fonts.Find(dirs, fonts.Chinese)
	if font == nil {
		return nil
	}
	defer font.Close()
	content, _ := io.ReadAll(font.File) // PDFium skips a font that is cut short
	return content
}

// startEngine runs PDFium as WebAssembly, where the one font is all that it can see of any disk.
func startEngine(programDir string, font []byte) (pdfium.Pdfium, error) {
	runtime := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	if programDir != "" {
		// Without the cache, PDFium is compiled each time.
		if cache, err := wazero.NewCompilationCacheWithDir(programDir); err == nil {
			runtime = runtime.WithCompilationCache(cache)
			defer lockFolder(programDir)()
		}
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), compileWorkers),
		MaxTotal: 1, RuntimeConfig: runtime, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig().WithFSMount(fstest.MapFS{"usr/share/fonts/font.ttf": {Data: font}}, "/"),
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(context.Background())
}

// lockFolder has processes start the engine in turn, so that only the first spends the memory to compile it.
func lockFolder(dir string) (unlock func()) {
	folder, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // without the lock, each compiles for itself
	return func() { folder.Close() }
}

func openPDF(engine pdfium.Pdfium, file *io.SectionReader) (pdf, error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{FileReader: file, FileReaderSize: file.Size()})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return pdf{}, errPassword
	} else if err != nil {
		return pdf{}, ooxml.ErrDamaged
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil || count.PageCount == 0 {
		return pdf{}, ooxml.ErrDamaged
	}
	p := pdf{engine: engine, document: opened.Document, pages: count.PageCount}
	p.form = p.formOnDemand()
	return p, nil
}

func (p pdf) page(number int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: p.document, Index: number - 1}}
}

func (p pdf) render(number int, out io.Writer) error {
	if number > p.pages {
		return fmt.Errorf("page is past the end: the file has %d page(s)", p.pages)
	}
	rendered, err := p.engine.RenderPageInPixels(&requests.RenderPageInPixels{
		Page: p.page(number), Width: pagePixels, Height: pagePixels, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT, RenderForm: true, Document: &p.document,
	})
	if err != nil {
		return ooxml.ErrDamaged
	}
	return jpeg.Encode(out, onPaper(rendered.Result.RenderedImage), &jpeg.Options{Quality: jpegQuality})
}

// onPaper puts white behind a page, which may be transparent.
func onPaper(page image.Image) image.Image {
	paper := image.NewRGBA(page.Bounds())
	draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(paper, paper.Rect, page, paper.Rect.Min, draw.Over)
	return paper
}

func (p pdf) write(out *writer) Info {
	info, empty, layout := Info{Pages: p.pages}, 0, newLayout(out)
	for number := 1; number <= p.pages && out.err == nil; number++ {
		if !p.writePage(number, layout) {
			if empty++; empty <= maxListedPages {
				info.PagesWithoutText = append(info.PagesWithoutText, number)
			}
		}
	}
	p.nameUnread(out)
	if empty > 0 {
		info.Note = fmt.Sprintf("%d page(s) have no text and may be scans: files_read with page shows one as a picture", empty)
	}
	return info
}

// writePage reports whether the page has any text of its own.
func (p pdf) writePage(number int, layout *layout) (hasText bool) {
	out := layout.out
	out.block(fmt.Sprintf("[Page %d]", number))
	art := p.artwork(number)
	fields, links, comments := p.annotations(number, out)
	lines, unplaced, err := p.lines(number, art.bars, fields, links)
	layout.write(lines)
	switch {
	case err != nil:
		out.block("[This page is damaged]")
	case len(lines) == 0:
		out.block("[No text on this page]")
	case art.hasPicture:
		out.block(pictureMark(""))
		out.leaveOut(seeThePage)
	}
	if art.hasBox && len(lines) > 0 && len(fields) == 0 {
		out.block(out.unread("Small drawings, perhaps tick boxes, which files_read with page shows"))
		out.leaveOut(seeThePage)
	}
	for _, mark := range append(unplaced, comments...) {
		out.block(mark)
	}
	return len(lines) > 0
}

// nameUnread has the result name the parts of a file that are on no page.
func (p pdf) nameUnread(out *writer) {
	if count := orZero(p.engine.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: p.document})).AttachmentCount; count > 0 {
		out.leaveOut(fmt.Sprintf("%d file(s) attached to the PDF: ask the sender for them", count))
	}
	if kind := orZero(p.engine.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: p.document})).FormType; kind == enums.FPDF_FORMTYPE_XFA_FULL {
		out.leaveOut("the form and its answers, which are in Adobe's XFA format: ask the sender to print it to a PDF")
	}
}
