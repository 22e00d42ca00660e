package embed

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

func realModel(tb testing.TB) *Model {
	tb.Helper()
	if os.Getenv("TASKHELIX_TEST_MODEL") != "1" {
		tb.Skip("set TASKHELIX_TEST_MODEL=1 to download and test the real model")
	}
	m := New("")
	tb.Cleanup(m.Close)
	if err := m.Pull(tb.Context(), nil); err != nil {
		tb.Fatal(err)
	}
	return m
}

func TestRealModelAgreesWithPython(t *testing.T) {
	m := realModel(t)
	var references []struct {
		Text   string
		Tokens []int
		Vector []float32
	}
	data, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &references); err != nil || len(references) == 0 {
		t.Fatal("no references:", err)
	}
	for _, want := range references {
		if got := m.encoder.Load().tokenizer.encode(want.Text); !slices.Equal(got, want.Tokens) {
			t.Errorf("tokens of %q:\n got %v\nwant %v", want.Text, got, want.Tokens)
		}
		got, err := m.Embed(t.Context(), []string{want.Text})
		if err != nil {
			t.Fatal(err)
		}
		if !near(got[0], want.Vector, 2e-5) {
			t.Errorf("vector of %q starts %v, want %v", want.Text, got[0][:4], want.Vector[:4])
		}
	}
}

func near(a, b []float32, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) <= tolerance })
}

func BenchmarkEmbed(b *testing.B) {
	m := realModel(b)
	const sentence = "login session expires too early for some users "
	for name, text := range map[string]string{"query": sentence, "longest": strings.Repeat(sentence, 20)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := m.Embed(b.Context(), []string{text}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
