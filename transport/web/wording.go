package web

import (
	"fmt"
	"strconv"
	"time"

	"taskhelix/messages"
)

var statusNames = map[messages.Status]string{
	messages.Backlog: "Backlog", messages.Pending: "Pending", messages.InProgress: "In progress",
	messages.Blocked: "Blocked", messages.Failed: "Failed", messages.Completed: "Completed", messages.Canceled: "Canceled",
}

// priorityNames is indexed by priority.
var priorityNames = [...]string{1: "P1 · highest", 2: "P2 · high", 3: "P3 · normal", 4: "P4 · low", 5: "P5 · lowest"}

// count writes a number that is not negative, with commas.
func count[N int | int64](n N) string {
	if n < 1000 {
		return strconv.Itoa(int(n))
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

// several counts things whose plural ends in "s".
func several[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

// span writes a duration in its largest unit.
func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

func (v *visit) ago(t messages.Time) string {
	if v.now.Sub(t) < 5*time.Second {
		return "just now"
	}
	return span(v.now.Sub(t)) + " ago"
}

func (v *visit) leaseLeft(end messages.Time) string {
	if end <= v.now {
		return "stale"
	}
	return span(end.Sub(v.now)) + " left"
}

// percent is part of whole as an SVG length. The content policy allows no style attribute,
// so whatever is sized by data is drawn in SVG.
func percent[N int | int64 | float64 | messages.Time](part, whole N) string {
	if whole <= 0 {
		return "0%"
	}
	return strconv.FormatFloat(100*float64(min(max(part, 0), whole))/float64(whole), 'f', 2, 64) + "%"
}

// initial is the letter on an agent's badge.
func initial(name string) string {
	for _, letter := range name {
		return string(letter)
	}
	return "?"
}

// hue is a class that gives an agent the same colour everywhere.
func hue(name string) string {
	var sum int
	for _, letter := range name {
		sum += int(letter)
	}
	return "hue" + strconv.Itoa(sum%6)
}
