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
		if overlap(c.a, c.b) != c.want || overlap(c.b, c.a) != c.want {
			t.Errorf("the overlap of %q and %q is not %t both ways", c.a, c.b, c.want)
		}
	}
}

func overlap(a, b string) bool {
	var x Index
	x.Add(1, []string{a})
	other, _ := x.Overlapping(2, []string{b})
	return other == 1
}

func patterns(seed uint64) func() string {
	random := rand.New(rand.NewPCG(seed, 2))
	pieces := []string{"a", "b", "ab", "a", "b", "/", "/", "*", "?", "/**/", "**", "[ab]", "[!a]", "[", "]", "{"}
	return func() string {
		var pattern strings.Builder
		for range 1 + random.IntN(5) {
			pattern.WriteString(pieces[random.IntN(len(pieces))])
		}
		return pattern.String()
	}
}

func TestHeadsAndTailsHideNoOverlap(t *testing.T) {
	draw := patterns(1)
	for range 50_000 {
		a, b, c := &formsOf(draw())[0], &formsOf(draw())[0], comparison{steps: 1 << 30}
		if c.formsMeet(a, b) != c.formsMeet(&form{text: a.text, names: a.names}, &form{text: b.text, names: b.names}) {
			t.Fatalf("%q and %q", a.text, b.text)
		}
	}
}

func TestTheIndexFindsEveryRelatedHead(t *testing.T) {
	var x Index
	draw, filed := patterns(2), []string{""}
	for owner := 1; owner <= 300; owner++ {
		filed = append(filed, draw())
		x.Add(owner, filed[owner:])
	}
	x.Remove(300, filed[300:])
	for range 1000 {
		wanted := head(clean(draw()))
		var got, want []int
		for _, e := range x.near(wanted) {
			got = append(got, e.owner)
		}
		for owner := 1; owner < 300; owner++ {
			if h := head(clean(filed[owner])); strings.HasPrefix(h, wanted) || strings.HasPrefix(wanted, h) {
				want = append(want, owner)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("near %q are %v, want %v", wanted, got, want)
		}
	}
}

func TestACheckGivesUpOnTheSafeSide(t *testing.T) {
	var x Index
	stars := strings.Repeat("*a", 500)
	x.Add(1, []string{stars + "1/*"})
	if other, pattern := x.Overlapping(2, []string{stars + "2/*"}); other != 1 || pattern != "" {
		t.Error("the check went through a million steps for one pattern")
	}
}
