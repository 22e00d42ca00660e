package web

import (
	"context"
	"html"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// markdown renders an agent's text. HTML in it shows as it was typed, and an image becomes a link.
// Text that would take too long to parse shows plain.
func markdown(text string) templ.Component {
	if effort(text) > maxEffort {
		return plainText(text)
	}
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		return converter().Convert([]byte(text), w)
	})
}

// maxEffort admits a table of a hundred rows, or hundreds of kilobytes of ordinary prose.
const maxEffort = 10_000_000

// effort bounds the parser's work. Within a block, each mark can make it scan the block again,
// and each column of a table adds a cell to every line.
func effort(text string) (total int) {
	for block := range strings.SplitSeq(strings.NewReplacer("\r", "", "\t", " ").Replace(text), "\n\n") {
		marks := 0
		for _, mark := range []string{"[", "]", ">", "*", "_", "~", "|", "- ", "+ ", ". ", ") "} {
			marks += strings.Count(block, mark)
		}
		total += marks * (len(block) + 20*strings.Count(block, "\n"))
	}
	return total
}

var converter = sync.OnceValue(func() goldmark.Markdown {
	// These are goldmark's own parsers and priorities, less the two that read HTML, and less
	// link definitions, with which a short text can make a huge page.
	withoutHTML := parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
	)
	return goldmark.New(
		goldmark.WithParser(withoutHTML),
		goldmark.WithExtensions(
			extension.Linkify, extension.Strikethrough, extension.TaskList,
			// The default is a style attribute, which the content policy forbids.
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		),
		goldmark.WithRendererOptions(goldhtml.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(webLinks{}, 100))),
	)
})

// webLinks renders links and images as links to the web. One that leads anywhere else,
// this dashboard included, keeps only its text.
type webLinks struct{}

func (webLinks) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		registry.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var destination, label []byte
	switch link := node.(type) {
	case *ast.Link:
		destination = link.Destination
	case *ast.Image:
		destination = link.Destination
	case *ast.AutoLink:
		destination, label = link.URL(source), link.Label(source)
	}
	if label == nil && !node.HasChildren() {
		label = destination
	}
	address := string(util.URLEscape(destination, true))
	opening, closing := "", ""
	if to, err := url.Parse(address); err == nil && to.Host != "" && (to.Scheme == "http" || to.Scheme == "https") {
		opening, closing = `<a href="`+html.EscapeString(address)+`" target="_blank" rel="noreferrer">`, "</a>"
	}
	markup := closing
	if entering {
		markup = opening + html.EscapeString(string(label))
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}
