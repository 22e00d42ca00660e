package prompt

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"taskhelix/internal/clip"
)

const (
	ellipsis   = "…"
	unlimited  = math.MaxInt32
	titleBytes = 200 // of a title or an intent that labels something else
	nameBytes  = 60
)

// lineEnds are all that some reader takes for the end of a line.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// tidy makes a text valid UTF-8 with one kind of line ending.
func tidy(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
		text = lineEnds.Replace(strings.ToValidUTF8(text, "\uFFFD"))
	}
	return strings.TrimSpace(text)
}

// oneLine puts a user's text on one line of at most limit bytes. It is safe after any words of ours.
func oneLine(text string, limit int) string {
	if len(text)/4 > limit {
		text = clip.Bytes(text, 4*limit) + ellipsis
	}
	text = tidy(text)
	if strings.ContainsAny(text, "\n\t") || strings.Contains(text, "  ") {
		text = strings.Join(strings.Fields(text), " ")
	}
	return shorten(text, limit)
}

// shorten cuts a text to limit bytes, between words if it can, and marks the cut.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if limit < len(ellipsis) {
		return ""
	}
	text = clip.Bytes(text, limit-len(ellipsis))
	if space := strings.LastIndexAny(text, " \n"); space > 0 && space > len(text)-20 {
		text = text[:space]
	}
	return text + ellipsis
}

// ending returns a text's last bytes, up to the limit, from the start of a word if it can.
func ending(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = strings.ToValidUTF8(text[len(text)-max(limit, 0):], "")
	if space := strings.IndexAny(text, " \n"); space >= 0 && space < 20 {
		text = text[space+1:]
	}
	return text
}

// block lays out a tidy text as lines of their own. It is quoted if any line could pass for our
// structure; a quotation also ends whatever fence it leaves open.
func block(text string) string {
	for line := range strings.Lines(text) {
		if structural(line) {
			return quoted(text, "> ")
		}
	}
	return text + "\n"
}

func quoted(text, mark string) string {
	return mark + strings.ReplaceAll(text, "\n", "\n"+mark) + "\n"
}

// openers start a fence, an HTML block, or a line that callers read an id from.
var openers = []string{"```", "~~~", "<", "Project ID:", "Thread ID:", "Thread started:", "PRD:", "Picked:", "Claim:"}

func structural(line string) bool {
	line = strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if line == "" {
		return false
	}
	if rest, hashed := strings.CutPrefix(strings.TrimLeft(line, "-*+0123456789.) \t"), "#"); hashed {
		return rest == "" || rest[0] < '0' || rest[0] > '9' // #544 is an issue
	}
	return strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "" ||
		slices.ContainsFunc(openers, func(opener string) bool { return strings.HasPrefix(line, opener) })
}

// item lays out a tidy text as a list item, after a label of ours.
func item(label, text string) string {
	switch {
	case text == "":
		return "- " + label + "\n"
	case strings.Contains(text, "\n"):
		return "- " + label + ":\n" + quoted(text, "  > ")
	}
	return "- " + label + ": " + text + "\n"
}

// fitted lays out as much of a text as fits in room. lay is given the text, cut in the middle
// if need be: a report's end says as much as its start.
func fitted(text string, room int, fetch string, lay func(string) string) string {
	text = tidy(text)
	if len(text) <= room {
		if whole := lay(text); len(whole) <= room {
			return whole
		}
	}
	gap := " [… cut; " + fetch + " …] "
	for keep := min(room, len(text)) - len(gap); keep > 0; {
		start := strings.TrimSuffix(shorten(text, keep/2), ellipsis)
		laid := lay(start + gap + ending(text, keep-len(start)))
		if len(laid) <= room {
			return laid
		}
		keep = min(keep-1, keep*room/len(laid))
	}
	return ""
}

// count is "1 task" or "2 tasks".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
