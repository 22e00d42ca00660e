package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// A screen is stdout or stderr. Only Write lets control characters through.
type screen struct {
	file    *os.File
	before  func()
	failure error // the first
}

func (s *screen) Write(data []byte) (int, error) {
	s.before()
	n, err := s.file.Write(data)
	s.failure = cmp.Or(s.failure, err)
	return n, err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s *screen) printf(format string, args ...any) {
	_, _ = s.Write([]byte(harmless(fmt.Sprintf(format, args...)))) // kept in s.failure
}

// table aligns rows under a header, if there is one, whose columns are separated by tabs.
func (s *screen) table(header string, rows [][]any) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	if header != "" {
		fmt.Fprintln(w, header)
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(oneLine(fmt.Sprint(cell)), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
	s.printf("%s", aligned.String())
}

// json prints a value on one line, or indented.
func (s *screen) json(value any, indent string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	var escaped bytes.Buffer // JSON itself escapes only the first 32 control characters
	for _, r := range text.String() {
		if controls(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := s.Write(escaped.Bytes())
	return err
}

// progress returns a function that redraws one line at a terminal, and one that wipes it.
func (s *screen) progress(label string) (draw func(done, total int64), wipe func()) {
	last, drawn := time.Now(), false
	terminal := isTerminal(s.file)
	draw = func(done, total int64) {
		if terminal && total > 0 && time.Since(last) > 100*time.Millisecond {
			fmt.Fprintf(s.file, "\r%s %3d%%", label, 100*done/total)
			last, drawn = time.Now(), true
		}
	}
	return draw, func() {
		if drawn {
			fmt.Fprintf(s.file, "\r%*s\r", len(label)+5, "")
		}
	}
}

// controls reports whether a character could command a terminal, or reorder what it shows.
func controls(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069')
}

func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if controls(r) {
			return -1
		}
		return r
	}, text)
}

// list makes a nil slice an empty list in JSON.
func list[T any](items []T) []T { return append([]T{}, items...) }

type object = map[string]any

// withJSON gives a command the --json flag.
func (a *app) withJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.json, "json", false, "print JSON, for scripts")
	return command
}

// report prints value under --json, and otherwise calls forPeople.
func (a *app) report(value any, forPeople func()) error {
	if a.json {
		return a.out.json(value, "  ")
	}
	forPeople()
	return nil
}
