package glob

import (
	"slices"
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
		{"文/*.md", "文/書.md", true},
		{"x/{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}", "x/aaaaaaa", true},
	} {
		if Overlap(c.a, c.b) != c.want || Overlap(c.b, c.a) != c.want {
			t.Errorf("Overlap(%q, %q) is not %t both ways", c.a, c.b, c.want)
		}
		a, b := Anchor(c.a), Anchor(c.b)
		if near := a == b || slices.Contains(slices.Collect(Above(a)), b) || slices.Contains(slices.Collect(Above(b)), a); c.want && !near {
			t.Errorf("%q and %q overlap, but their anchors %q and %q would never be compared", c.a, c.b, a, b)
		}
	}
}
