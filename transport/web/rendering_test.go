package web

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"taskhelix/messages"
)

func TestMarkdown(t *testing.T) {
	const opens = `" target="_blank" rel="noreferrer">`
	for source, want := range map[string]string{
		"Vec<T> and <b>so</b>":               "Vec&lt;T&gt; and &lt;b&gt;so&lt;/b&gt;",
		"<script>go()</script>":              "&lt;script&gt;go()&lt;/script&gt;",
		"[a](javascript:go())":               "a",
		"[a](&#106;avascript://h/%0Ago())":   "a",
		"<javascript:go()>":                  "javascript:go()",
		"[a](/?token=x) [b](//h.test)":       "a b",
		"![a](data:image/png;base64,AA)":     "a",
		"![a](https://h.test/x.png)":         `<a href="https://h.test/x.png` + opens + "a</a>",
		`[*a*](<https://h.test/"x?a=1&b=2>)`: `<a href="https://h.test/%22x?a=1&amp;b=2` + opens + "<em>a</em></a>",
		"at https://h.test/x.":               `at <a href="https://h.test/x` + opens + "https://h.test/x</a>.",
	} {
		var got strings.Builder
		if err := markdown(source).Render(t.Context(), &got); err != nil || got.String() != "<p>"+want+"</p>\n" {
			t.Errorf("%s gave %s (%v)", source, &got, err)
		}
	}
}

func TestOnlyCostlyMarkdownShowsPlain(t *testing.T) {
	for source, plain := range map[string]bool{
		strings.Repeat("## Step\r\n- Read **[the spec](https://h.test)** and `snake_case`.\r\n\r\n", 2000):     false,
		"|a|b|c|d|\n|-|-|-|-|\n" + strings.Repeat("| one | two | three | a longer remark on the row |\n", 100): false,
		strings.Repeat(">", 64_000):    true,
		strings.Repeat("1.\t", 21_000): true,
		strings.Repeat("[](", 21_000):  true,
		strings.Repeat("*a_ ", 16_000): true,
		strings.Repeat("|a", 100) + "\n" + strings.Repeat("|-", 100) + strings.Repeat("\na", 30_000): true,
	} {
		var got strings.Builder
		if err := markdown(source).Render(t.Context(), &got); err != nil || strings.HasPrefix(got.String(), `<p class="text">`) != plain {
			t.Errorf("%.40q gave %.40q (%v)", source, got.String(), err)
		}
	}
}

func TestChartPeriods(t *testing.T) {
	on := func(date string) time.Time {
		day, err := time.Parse(time.DateOnly, date)
		if err != nil {
			t.Fatal(err)
		}
		return day
	}
	var days []messages.Day
	for i, date := range []string{"2020-01-01", "2026-02-28", "2026-03-29", "2026-03-30", "2026-03-31", "2026-04-20"} {
		days = append(days, messages.Day{Date: messages.At(on(date)), Created: 1 << i, Completed: 1})
	}
	for by, want := range map[string]string{
		"":      "03-29:4/1 03-30:8/1 03-31:16/1 ",
		"week":  "02-23:2/1 03-23:4/1 03-30:24/2 ",
		"month": "02-01:2/1 03-01:28/3 ",
	} {
		var got strings.Builder
		for _, b := range newChart(days, by, on("2026-03-31").Add(23*time.Hour)).buckets {
			if b.created > 0 {
				fmt.Fprintf(&got, "%s:%d/%d ", b.start.Format("01-02"), b.created, b.completed)
			}
		}
		if got.String() != want {
			t.Errorf("by %q: %s, want %s", by, &got, want)
		}
	}
}

func TestDrawingRunsRightwardsAndNeverOverlaps(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		nodes, links := make([]messages.Node, 1+random.IntN(40)), 0
		for i := range nodes {
			nodes[i].ID = strconv.Itoa(i)
			for range min(i, random.IntN(3)) {
				nodes[i].DependsOn, links = append(nodes[i].DependsOn, strconv.Itoa(random.IntN(i))), links+1
			}
			if later := i + 1 + random.IntN(100); later < len(nodes) {
				nodes[i].Parent, links = strconv.Itoa(later), links+1
			}
		}
		random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })

		d, placed := draw(nodes), map[string]box{}
		for _, b := range d.boxes {
			for _, other := range placed {
				if b.x == other.x && max(b.y-other.y, other.y-b.y) < boxHeight {
					t.Fatalf("seed %d: %s overlaps %s", seed, b.ID, other.ID)
				}
			}
			if placed[b.ID] = b; b.x < 0 || b.y < 0 || b.x+boxWidth > d.width || b.y+boxHeight > d.height {
				t.Fatalf("seed %d: %s is outside the drawing", seed, b.ID)
			}
		}
		if len(placed) != len(nodes) || len(d.lines) != links {
			t.Fatalf("seed %d: %d boxes and %d lines, want %d and %d", seed, len(placed), len(d.lines), len(nodes), links)
		}
		for _, l := range d.lines {
			to := placed[l.to.ID]
			if placed[l.from.ID].x >= to.x || !strings.HasSuffix(l.path, fmt.Sprintf(" %d %d", to.x, to.y+boxHeight/2)) {
				t.Fatalf("seed %d: the line from %s to %s is %s", seed, l.from.ID, l.to.ID, l.path)
			}
		}
	}
}
