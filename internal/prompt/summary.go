package prompt

import (
	"slices"
	"strings"
	"unicode"
)

const maxSummaryBytes = 400

// Summarize folds a new part of a report into its thread's summary. It keeps, in their order, the
// sentences that carry decisions, names and warnings.
func Summarize(previous, addition string) string {
	type candidate struct {
		text  string
		place int
		worth float32
	}
	var all []candidate
	seen := map[string]bool{}
	for age, text := range []string{previous, addition} {
		for sentence := range sentences(text) {
			if !seen[sentence] {
				seen[sentence] = true
				const newerBonus = 0.25 // of two like sentences, the later is likelier to be still true
				all = append(all, candidate{sentence, len(all), telling(sentence) + newerBonus*float32(age)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return int(100 * (b.worth - a.worth)) })
	kept, room := all[:0], maxSummaryBytes+1
	for _, c := range all {
		if len(c.text) < room {
			kept = append(kept, c)
			room -= len(c.text) + 1
		}
	}
	slices.SortFunc(kept, func(a, b candidate) int { return a.place - b.place })
	var summary strings.Builder
	for _, c := range kept {
		summary.WriteString(c.text)
		// A line break keeps apart, for the next fold, what no full stop does.
		if strings.HasSuffix(c.text, ".") {
			summary.WriteByte(' ')
		} else {
			summary.WriteByte('\n')
		}
	}
	return strings.TrimSpace(summary.String())
}

// cues are the words that mark a warning (3), a decision (2) or a finding (1).
var cues = func() map[string]float32 {
	worth := map[string]float32{}
	for i, words := range []string{
		`because found discovered cause caused turns only unless until requires required needs remaining todo
			still missing fails failed failing returns lives moved renamed replaced removed default limit`,
		`decided decision chose chosen agreed settled switched instead rejected convention always deprecated
			workaround blocked blocker broken breaks cannot can't note`,
		`warning warn careful caution beware gotcha never must don't avoid important danger dangerous critical silently`,
	} {
		for word := range strings.FieldsSeq(words) {
			worth[word] = float32(i + 1)
		}
	}
	return worth
}()

// telling scores what a sentence would give a later reader, from 0 to about 7.
func telling(sentence string) float32 {
	var cue, names float32
	previous := ""
	for field := range strings.FieldsSeq(sentence) {
		word := strings.Trim(field, `.,;:!?()"'*`)
		lower := strings.ToLower(word)
		cue += cues[lower]
		if previous == "do" && lower == "not" {
			cue += cues["don't"]
		}
		switch {
		case len(word) < 2:
		case strings.ContainsAny(word, "_/`=.") || strings.ContainsFunc(word[1:], unicode.IsUpper):
			names++
		case strings.ContainsFunc(word, unicode.IsDigit) || previous != "" && lower != word:
			names += 0.5
		}
		previous = lower
	}
	return min(cue, 4) + min(names, 2.5)
}
