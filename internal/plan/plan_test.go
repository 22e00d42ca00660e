package plan

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"taskhelix/messages"
)

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	savings := map[string]func(string) string{
		"CRLF":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":       func(text string) string { return "\ufeff" + text },
		"UTF-16 LE": utf16(unicode.LittleEndian),
		"UTF-16 BE": utf16(unicode.BigEndian),
	}
	for name, save := range savings {
		for _, e := range allExamples() {
			if strings.Contains(e.file, "\r") {
				continue
			}
			want := mustRead(t, e.file, Options{})
			got, err := Read([]byte(save(quotes.Replace(e.file))), Options{})
			if err != nil {
				t.Fatalf("%s as %s: %v", e.name, name, err)
			}
			got.Source = strings.ReplaceAll(got.Source, "\r", "")
			same(t, got, want)
		}
	}
}

func TestUnreadableInput(t *testing.T) {
	refused(t, " \n\t", Options{}, messages.Invalid, "empty")
	refused(t, "- [ ] A\n- [ ] Caf\xe9", Options{}, messages.Invalid, "Line 2:", "Save it as UTF-8")
	refused(t, "-\x00 \x00[\x00", Options{}, messages.Invalid, "Save it as UTF-8")
	refused(t, "- [ ] A", Options{Format: "yaml"}, messages.Invalid, "markdown, taskmaster")
	refused(t, "- [ ] A", Options{Order: "random"}, messages.Invalid, "declared")
	refused(t, "- [ ] A", Options{Format: "json"}, messages.Invalid, "not valid JSON")
}

func TestSizeLimits(t *testing.T) {
	large := "- [ ] A\n" + strings.Repeat(" ", messages.MaxRequestBytes)
	refused(t, large, Options{}, messages.TooLarge, "8 MiB")
	same(t, sketch(mustRead(t, large, Options{MaxBytes: len(large)})), "A")
	refused(t, "title\n"+strings.Repeat("a\n", messages.MaxTasks+1), Options{}, messages.TooLarge, "Line 200002:")
}

func TestFormatOverridesContent(t *testing.T) {
	const file = "title,status\n- [ ] A,done"
	same(t, sketch(mustRead(t, file, Options{})), "- [ ] A [completed]")
	same(t, sketch(mustRead(t, file, Options{Format: "Markdown"})), "A,done")
	same(t, mustRead(t, `{"tasks":[{"title":"A"}]}`, Options{Format: "json"}).Format, "taskmaster")
}

func TestFilenameNamesAPlanWithoutATitle(t *testing.T) {
	for filename, want := range map[string]string{
		"": "", "kiln.md": "kiln", "specs/004-glaze/tasks.md": "004-glaze", `C:\shop\.taskmaster\tasks\tasks.json`: "shop", "./TODO.md": "TODO",
	} {
		same(t, mustRead(t, "- [ ] A", Options{Filename: filename}).Name, want)
	}
	same(t, mustRead(t, "# Shop\n- [ ] A", Options{Filename: "kiln.csv"}).Name, "Shop")
}

func TestProgressCountsLines(t *testing.T) {
	var calls [][2]int
	mustRead(t, repeat(2500, "- [ ] job N\n"), Options{Progress: func(done, total int) { calls = append(calls, [2]int{done, total}) }})
	same(t, calls, [][2]int{{1000, 2500}, {2000, 2500}, {2500, 2500}})
}

func TestDustIsRefusedUnread(t *testing.T) {
	for _, file := range []string{strings.Repeat("a\n", maxPieces+1), strings.Repeat("a\r", maxPieces+1), `{"tasks":[` + strings.Repeat("{},", maxPieces/2)} {
		refused(t, file, Options{}, messages.TooLarge, "million")
	}
	same(t, isDust(strings.Repeat("\r\n", maxPieces+1)+"- [ ] A"), false)
}

func TestAnExportIsCountedBeforeItIsDecoded(t *testing.T) {
	refused(t, `{"taskhelix_export":1,"plan":{"tasks":[`+strings.Repeat("0,", messages.MaxTasks)+"\n0]}}", Options{}, messages.TooLarge, "Line 2:")
}
