package prompt

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSentences(t *testing.T) {
	for text, want := range map[string][]string{
		"Use v1.2, e.g. in main.go. Done!":                             {"Use v1.2, e.g. in main.go.", "Done!"},
		"## Result\r\n- one\n  2. two\n```go\nx()\n```\n---":           {"Result", "one", "two", "x()"},
		"A line that is long enough to have been wrapped\ngoes on. Ok": {"A line that is long enough to have been wrapped goes on.", "Ok"},
		"登录修好了。还有问题！":                                                  {"登录修好了。", "还有问题！"},
		"-1 means no limit":                                            {"-1 means no limit"},
	} {
		if got := slices.Collect(sentences(text)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSummaryKeepsDecisionsNamesAndWarnings(t *testing.T) {
	kept := []string{"We chose polling instead of sockets.", "The limit lives in config/queue.yml.", "Never run it twice at once."}
	summary := Summarize("", "I began by looking around. "+filler("parser", 20)+kept[0]+" "+filler("lexer", 20)+kept[1])
	summary = Summarize(summary, filler("printer", 20)+kept[2])
	summary = Summarize(summary, filler("loader", 20))
	if !strings.HasPrefix(summary, kept[0]) {
		t.Errorf("out of order: %s", summary)
	}
	contains(t, summary, kept...)
}

func TestAnySummaryIsShortAndValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := Summarize(Summarize("", userText.Draw(t, "first")), "word"+userText.Draw(t, "second"))
		if got == "" || len(got) > maxSummaryBytes || !utf8.ValidString(got) {
			t.Fatalf("%d bytes: %q", len(got), got)
		}
	})
}
