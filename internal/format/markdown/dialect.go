package markdown

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	// maxNesting counts quotes, lists and list items. Deeper markers are text.
	maxNesting = 20
	// Past any of these the source is shown as it was written.
	maxSourceBytes = 512 << 10
	maxTableCells  = 50_000
	maxScanWork    = 1 << 29
)

// dialect is GitHub's Markdown without the parsers that swallow text: those of
// HTML and of link definitions.
var dialect = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()}, parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(), parser.NewCodeSpanParser(), parser.NewLinkParser(),
			verbatim{parser.NewAutoLinkParser()}, unspacedEmphasis{parser.NewEmphasisParser()},
			doubleTilde{extension.NewStrikethroughParser()}, extension.NewLinkifyParser(),
		)...),
		parser.WithParagraphTransformers(inOrder(extension.NewTableParagraphTransformer())...),
	)
})

// Tree parses the dialect without Parse's limits, for a caller that runs in a child process.
// As in Parse, the cells past a table's last column stay in its last cell.
func Tree(source string) (cleaned []byte, root ast.Node) {
	cleaned = []byte(clean(source))
	root = dialect().Parse(text.NewReader(cleaned))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if row, ok := node.(*gfm.TableRow); ok && entering {
			if surplus := restOfRow(cleaned, row.LastChild()); !surplus.IsEmpty() {
				row.LastChild().AppendChild(row.LastChild(), ast.NewTextSegment(surplus))
			}
		}
		return ast.WalkContinue, nil
	})
	return cleaned, root
}

func inOrder(parsers ...any) []util.PrioritizedValue {
	values := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i)
	}
	return values
}

// affordable reports whether parsing is sure to be quick. Between two blank
// lines, goldmark may scan the text once for each mark in it, and pads every
// table row to the widest. The test is not a clock, so all processes agree.
func affordable(source string) bool {
	if len(source) > maxSourceBytes {
		return false
	}
	work, cells := 0, 0
	for chunk := range strings.SplitSeq(source, "\n\n") {
		marks, columns := 0, 0
		for _, mark := range []string{"*", "_", "~", "[", "`", "<"} {
			marks += strings.Count(chunk, mark)
		}
		for line := range strings.Lines(chunk) {
			columns = max(columns, strings.Count(line, "|"))
			cells += columns
		}
		work += marks * len(chunk)
	}
	return work <= maxScanWork && cells <= maxTableCells
}

// shallow opens no container past maxNesting.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// verbatim keeps <ann@example.org> and <std::vector> as written, brackets and all.
// Only an address that can be linked loses them.
type verbatim struct{ parser.InlineParser }

func (v verbatim) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, from := reader.Position()
	node := v.InlineParser.Parse(parent, reader, pc)
	if link, ok := node.(*ast.AutoLink); !ok || isSafeLink(string(link.Label(reader.Source()))) {
		return node
	}
	_, to := reader.Position()
	return ast.NewRawTextSegment(from.WithStop(to.Start))
}

// doubleTilde leaves ranges such as "3~5" alone.
type doubleTilde struct{ parser.InlineParser }

func (d doubleTilde) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if line, _ := reader.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return d.InlineParser.Parse(parent, reader, pc)
}

// unspacedEmphasis makes **注意：**这样 bold. CommonMark wants a space after the
// punctuation, which these scripts do not write.
type unspacedEmphasis struct{ parser.InlineParser }

func (u unspacedEmphasis) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	node := u.InlineParser.Parse(parent, reader, pc)
	if stars, ok := node.(*parser.Delimiter); ok && stars.Char == '*' {
		rest, _ := reader.PeekLine()
		after, size := utf8.DecodeRune(rest)
		if isUnspaced(before) || isUnspaced(after) {
			stars.CanOpen = size > 0 && !unicode.IsSpace(after)
			stars.CanClose = !unicode.IsSpace(before)
		}
	}
	return node
}

// isUnspaced includes full-width punctuation, for **价格：**30.
func isUnspaced(r rune) bool {
	return util.IsEastAsianWideRune(r) || r >= '、' && r <= '〟' || r >= '！' && r <= '｠'
}
