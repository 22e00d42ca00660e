package prompt

import "strings"

// A Report is what one thread has reported, or the summary of it.
type Report struct {
	ThreadID, Intent, Text string
	Cut                    bool // Text is only the latest parts
}

func (r Report) fetch() string { return "see memory-read id=" + r.ThreadID }

// lay puts the report under its heading, and after a lead of ours.
func (r Report) lay(lead string, room int) string {
	heading := "## Thread " + r.ThreadID + " (Intent: " + oneLine(r.Intent, min(titleBytes, room/4)) + ")\n\n" + lead
	return fitted(r.Text, room, r.fetch(), func(text string) string { return heading + block(text) + "\n" })
}

func (r Report) full(room int) string {
	if r.Cut {
		return r.lay("(Earlier parts are left out; "+r.fetch()+".)\n", room)
	}
	return r.lay("", room)
}

func (in *Input) fullReports() (laid []string) {
	for _, r := range in.Full {
		laid = append(laid, r.full(unlimited))
	}
	return laid
}

// leastReport is the room that a heading and a few sentences need.
const leastReport = 400

// reports lays out the latest threads in full, then as many summaries as fit. When even the full ones
// don't fit, they are cut, to leave summaries up to a quarter of the room, and at last the older ones are dropped.
func (in *Input) reports(room int) string {
	total := max(in.ThreadsTotal, len(in.Full)+len(in.Summaries))
	omission := func(shown int) string {
		if shown == total {
			return ""
		}
		return "(" + count(total-shown, "earlier thread") + " left out; memory-read id=thread_… shows one.)\n"
	}
	free := room - len(omission(0))
	if free < 0 {
		return ""
	}
	laid := in.fullReports()
	var summaries []string
	var full []part
	for _, r := range in.Full {
		full = append(full, r.full)
	}
	for _, r := range in.Summaries {
		summaries = append(summaries, r.lay("Summary:\n", unlimited))
	}
	if size(laid) > free {
		if fit := max(free/leastReport, 1); fit < len(full) {
			full, summaries = full[:fit], nil
		}
		laid = share(free-min(size(summaries), free/4, max(free-2*leastReport*len(full), 0)), full...)
	}
	var text strings.Builder
	shown := 0
	for _, report := range append(laid, summaries...) {
		if report == "" || text.Len()+len(report) > free {
			break
		}
		text.WriteString(report)
		shown++
	}
	return strings.TrimRight(text.String()+omission(shown), "\n") + "\n"
}
