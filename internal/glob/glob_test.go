package glob

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"src/a.go", "src/a.go", true},
		{"src/a.go", "src/b.go", false},
		{"src/**", "src/a.go", true},
		{"src/**", "src/deep/er/a.go", true},
		{"src/**", "srcs/a.go", false},
		{"src", "src/a.go", true},
		{"src", "src/**/*.go", true},
		{"src/", "**/*.go", true},
		{"./src//a.go", `src\a.go`, true},
		{"src/../lib/a.go", "lib/*.go", true},
		{".", "docs/a.md", true},
		{"src/*.go", "src/sub/a.go", false},
		{"src/*.go", "src/*.md", false},
		{"src/*.go", "src/a*", true},
		{"src/a*.go", "src/b*.go", false},
		{"**/*.md", "src/a.go", false},
		{"**/*.md", "Makefile", false},
		{"**/*_test.go", "src/**", true},
		{"a/**/z", "a/b/**", true},
		{"src/?.go", "src/ab.go", false},
		{"src/*.{go,md}", "src/a.md", true},
		{"src/*.{go,md}", "src/a.js", false},
		{"{web,api}/**", "api/main.go", true},
		{"src/[a-m].go", "src/[k-z].go", true},
		{"src/[a-c].go", "src/[k-z].go", false},
		{"src/[!a].go", "src/b.go", true},
		{"src/[!a].go", "src/a.go", false},
		{"app/[id]/page.tsx", "app/[slug]/page.tsx", false},
		{"app/[id]/page.tsx", "app/*/page.tsx", true},
		{"app/[id]", "app/[id]/page.tsx", true},
		{strings.Repeat("a/", 30) + "b", strings.Repeat("a/", 20) + "**", true},
		{strings.Repeat("a/", 30) + "b", strings.Repeat("a/", 30) + "c", false},
		{"文/*.md", "文/書.md", true},
		{"x/{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}", "x/aaaaaaa", true},
	} {
		if NewSet(c.a).Overlaps(c.b) != c.want || NewSet(c.b).Overlaps(c.a) != c.want {
			t.Errorf("the overlap of %q and %q is not %t both ways", c.a, c.b, c.want)
		}
		a, b := Anchor(c.a), Anchor(c.b)
		if near := a == b || slices.Contains(slices.Collect(Above(a)), b) || slices.Contains(slices.Collect(Above(b)), a); c.want && !near {
			t.Errorf("%q and %q overlap, but their anchors %q and %q would never be compared", c.a, c.b, a, b)
		}
	}
}

func TestHeadsAndTailsHideNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", "ab", "/", "/", "*", "?", "/**/", "**", "[ab]", "[!a]", "[", "]", "{"}
	draw := func() *form {
		var pattern strings.Builder
		for range 1 + random.IntN(5) {
			pattern.WriteString(pieces[random.IntN(len(pieces))])
		}
		return &formsOf(pattern.String())[0]
	}
	for range 50_000 {
		a, b := draw(), draw()
		if NewSet().formsMeet(a, b) != NewSet().formsMeet(&form{text: a.text, names: a.names}, &form{text: b.text, names: b.names}) {
			t.Fatalf("%q and %q", a.text, b.text)
		}
	}
}

func TestASetGivesUpOnTheSafeSide(t *testing.T) {
	stars := strings.Repeat("*a", 500)
	if set := NewSet(stars + "1/*"); !set.Overlaps(stars+"2/*") || !set.GaveUp() {
		t.Error("the set went through a million steps for one pattern")
	}
}
