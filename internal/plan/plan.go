// Package plan reads and writes plan files.
package plan

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"taskhelix/internal/plan/draft"
	"taskhelix/internal/plan/markdown"
	"taskhelix/messages"
)

const (
	formatMarkdown   = "markdown"
	formatTaskMaster = "taskmaster"
	formatBeads      = "beads"
	formatCSV        = "csv"
	formatJSON       = "json" // our own export
	formatMermaid    = "mermaid"
)

// Formats are the values of Options.Format.
var Formats = []string{formatMarkdown, formatTaskMaster, formatBeads, formatCSV, formatJSON}

// ExportFormats are the formats that Write takes.
var ExportFormats = []string{formatMarkdown, formatCSV, formatJSON, formatMermaid}

var readers = map[string]func(d *draft.Draft, text string) error{
	formatMarkdown:   readMarkdown,
	formatTaskMaster: readTaskMaster,
	formatBeads:      readBeads,
	formatCSV:        readCSV,
	formatJSON:       readExport,
}

var writers = map[string]func(out *bytes.Buffer, p messages.Plan) error{
	formatMarkdown: func(out *bytes.Buffer, p messages.Plan) error { markdown.Write(out, p); return nil },
	formatCSV:      writeCSV,
	formatJSON:     writeExport,
	formatMermaid:  writeMermaid,
}

// Options adjust Read. The zero value recognises the format, and takes the order that it implies.
type Options struct {
	Format   string
	Order    messages.Order
	Filename string // names a plan that does not name itself
	MaxBytes int    // the largest input; messages.MaxRequestBytes, if 0
	// Progress is told now and then how many of the file's lines have been read.
	Progress func(done, total int)
}

// Read turns a plan file into a Plan that a project accepts. Its errors are *messages.Error.
func Read(data []byte, options Options) (messages.Plan, error) {
	if limit := cmp.Or(options.MaxBytes, messages.MaxRequestBytes); len(data) > limit {
		return messages.Plan{}, messages.TooLarge.Errorf("The plan is over %.4g MiB. Split it into smaller files.", float64(limit)/(1<<20))
	}
	format := draft.Word(options.Format)
	if options.Format != "" && readers[format] == nil {
		return messages.Plan{}, messages.Invalid.Errorf("%s is no plan format. Use one of %s, or leave it out.", draft.Quote(options.Format), strings.Join(Formats, ", "))
	}
	if options.Order != "" && !slices.Contains(messages.Orders, options.Order) {
		return messages.Plan{}, messages.Invalid.Errorf("%s is no order. Use declared, phases or sequence, or leave it out.", draft.Quote(string(options.Order)))
	}
	text, err := decode(data)
	if err != nil {
		return messages.Plan{}, err
	}
	source := text
	if format != formatMarkdown {
		text = unfenced(text)
	}
	if format == "" || format == formatJSON && isJSON(text) {
		format = recognise(text)
	}
	if isDust(text) {
		return messages.Plan{}, messages.TooLarge.Errorf("The plan has over a million very short lines or values, and a project holds %d tasks. Split it into several projects.", messages.MaxTasks)
	}
	d := &draft.Draft{Plan: messages.Plan{Format: format, Source: source}}
	if options.Progress != nil {
		total := lineAt(text, len(text)-1)
		d.Progress = func(line int) { options.Progress(min(line, total), total) }
		defer d.Progress(total)
	}
	if err := readers[format](d, text); err != nil {
		return messages.Plan{}, err
	}
	if format != formatJSON {
		d.Name = draft.Shorten(cmp.Or(d.Name, nameOfFile(options.Filename)))
	}
	return d.Finish(options.Order)
}

// Write writes a plan in one of ExportFormats.
func Write(w io.Writer, p messages.Plan, format string) error {
	write := writers[draft.Word(format)]
	if write == nil {
		return messages.Invalid.Errorf("%s is no export format. Use one of %s.", draft.Quote(format), strings.Join(ExportFormats, ", "))
	}
	var out bytes.Buffer
	err := write(&out, p)
	if err == nil {
		_, err = out.WriteTo(w)
	}
	if err != nil {
		return messages.Internal.Errorf("The export was not written: %v. Try again.", err)
	}
	return nil
}

func decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := string(data)
	if err != nil || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", messages.Invalid.Errorf(`Line %d: The file has bytes that are not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8"), and try again.`,
			lineAt(text, strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })))
	}
	if strings.TrimSpace(text) == "" {
		return "", messages.Invalid.Errorf(`The plan is empty. Write each task as "- [ ] Title".`)
	}
	return text, nil
}

const maxPieces, minPieceBytes = 1_000_000, 10

// isDust reports whether a file is so many tiny pieces that reading it would cost far more than its size.
func isDust(text string) bool {
	pieces := 0
	if isJSON(text) {
		pieces = strings.Count(text, ",") + strings.Count(text, "{")
	} else {
		for range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			pieces++
		}
	}
	return pieces > max(maxPieces, len(text)/minPieceBytes)
}

func lineAt(text string, offset int) int {
	return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n")
}

// unfenced blanks the code fence round JSON or CSV that was copied from a chat.
func unfenced(text string) string {
	opener, body, _ := strings.Cut(text, "\n")
	body, closed := strings.CutSuffix(strings.TrimSpace(body), "\n```")
	if closed && strings.HasPrefix(opener, "```") && recognise(body) != formatMarkdown {
		return "\n" + body
	}
	return text
}

func recognise(text string) string {
	switch {
	case isJSON(text):
		return jsonFormat(text)
	case isCSV(text):
		return formatCSV
	}
	return formatMarkdown
}

var unspecificNames = draft.Vocabulary(map[bool]string{true: "tasks task todo plan prd roadmap issues beads taskmaster docs"})

// nameOfFile is the file's name, or its folder's where every plan's file has the same name.
func nameOfFile(filename string) string {
	parts := strings.FieldsFunc(strings.TrimSuffix(filename, path.Ext(filename)), func(r rune) bool { return r == '/' || r == '\\' })
	for _, part := range slices.Backward(parts) {
		if word := draft.Word(part); word != "" && !unspecificNames[word] {
			return part
		}
	}
	if len(parts) == 0 || draft.Word(parts[len(parts)-1]) == "" {
		return ""
	}
	return parts[len(parts)-1]
}

// readMarkdown falls back on tables, and then on one task for the whole PRD.
func readMarkdown(d *draft.Draft, text string) error {
	tables, err := markdown.Read(d, text)
	if err != nil || len(d.Tasks) > 0 || d.Strict {
		return err
	}
	if err := readMarkdownTables(d, tables); err != nil || len(d.Tasks) > 0 {
		return err
	}
	d.Warn(0, `No tasks were found, so the plan is one task. To split it, write each task as "- [ ] Title" or "## Task: Title".`)
	_, err = d.Add(messages.PlanTask{Fields: messages.Fields{Title: "Complete PRD objectives", Description: d.Goal}})
	return err
}
