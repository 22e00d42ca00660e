package web

import (
	"slices"
	"time"

	"taskhelix/messages"
)

// A period is what one pair of bars covers. Periods follow UTC, as the engine's days do.
type period struct {
	name   string
	bars   int
	layout string
	// start returns the start of the period that lies n after the one holding day.
	start func(day time.Time, n int) time.Time
}

var periods = []period{
	{"day", 21, "Jan 2", func(day time.Time, n int) time.Time { return day.AddDate(0, 0, n) }},
	{"week", 12, "Jan 2", func(day time.Time, n int) time.Time {
		sinceMonday := (int(day.Weekday()) + 6) % 7
		return day.AddDate(0, 0, 7*n-sinceMonday)
	}},
	{"month", 12, "Jan 2006", func(day time.Time, n int) time.Time { return day.AddDate(0, n, 1-day.Day()) }},
}

// A chart counts the tasks created and completed in the latest periods, oldest first.
type chart struct {
	period
	buckets            []bucket
	top                int // of the scale; even, so that its middle is a whole number
	created, completed int
}

type bucket struct {
	start              time.Time
	created, completed int
}

func newChart(days []messages.Day, by string, now time.Time) chart {
	c := chart{period: periods[max(slices.IndexFunc(periods, func(p period) bool { return p.name == by }), 0)], top: 2}
	today := now.Truncate(24 * time.Hour)
	for n := 1 - c.bars; n <= 0; n++ {
		b, end := bucket{start: c.start(today, n)}, c.start(today, n+1)
		for ; len(days) > 0 && days[0].Date.Std().Before(end); days = days[1:] {
			if !days[0].Date.Std().Before(b.start) {
				b.created += days[0].Created
				b.completed += days[0].Completed
			}
		}
		c.buckets = append(c.buckets, b)
		c.created += b.created
		c.completed += b.completed
		c.top = max(c.top, b.created+b.created%2, b.completed+b.completed%2)
	}
	return c
}

// across is the horizontal place of a point that lies a fraction of the way through a bucket.
func (c chart) across(bucket int, fraction float64) string {
	return percent(float64(bucket)+fraction, float64(c.bars))
}

// labelled picks four buckets, few enough for a phone.
func (c chart) labelled(bucket int) bool { return (c.bars-1-bucket)%((c.bars+3)/4) == 0 }
