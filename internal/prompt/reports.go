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

// leastReport is the room that a heading and a few sentences need.
const leastReport = 400

// reports lays out the latest threads in full, then summaries. Short of room, the oldest summaries go
// first, down to a quarter of it; then the full reports are cut, and at last the older ones dropped.
func (in *Input) reports(room int) string {
	total := max(in.ThreadsTotal, len(in.Full)+len(in.Summaries))
	omission := func(shown int) string {
		if shown == total {
			return ""
		}
		return "(" + count(total-shown, "earlier thread") + " left out; memory-read id=thread_… shows one.)\n"
	}
	free := room - len(omission(0))
	if total == 0 || free < 0 {
		return ""
	}
	var summaries []string
	wanted := 0
	for _, r := range in.Summaries {
		summaries = append(summaries, r.lay("Summary:\n", unlimited))
		wanted += len(summaries[len(summaries)-1])
	}
	var full []part
	for _, r := range in.Full {
		full = append(full, r.full)
	}
	kept := min(wanted, free/4, max(free-len(full)*2*leastReport, 0))
	laid := share(free-kept, full...)
	for len(full) > 1 && len(full)*leastReport > free && !in.whole(laid) {
		full = full[:len(full)-1]
		laid = share(free, full...)
	}
	if len(full) < len(in.Full) {
		summaries = nil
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

// whole reports whether the full reports were laid out uncut.
func (in *Input) whole(laid []string) bool {
	for i, text := range laid {
		if len(text) < len(in.Full[i].full(unlimited)) {
			return false
		}
	}
	return true
}
