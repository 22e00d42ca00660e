package search

import (
	"math"
	"slices"
	"strings"

	"taskhelix/internal/clip"
)

const (
	maxQueryBytes = 2000
	maxClauses    = 32
	maxGuessed    = 8 // of a query's words, how many may be prefixes or typos

	completionWorth = 0.6 // of an exact match
	correctionWorth = 0.5
)

// A clause is one word of a query, with the terms that satisfy it.
type clause struct {
	text    string
	share   float32 // of a whole word: the parts of a compound are not each worth one
	options []option
	weight  float32 // how much it says: more for a rare word
}

type option struct {
	term  *term
	worth float32
}

// A parsed query is its clauses, and the identifiers that it spells out.
type parsed struct {
	clauses     []clause
	identifiers []*term
	weight      float32 // of all the clauses
}

// parse reads a query, of whose words the first few may be prefixes or typos.
func (ix *Index) parse(text string, guessed int) (p parsed) {
	var stops []clause
	for chunk := range strings.FieldsSeq(clip.Bytes(text, maxQueryBytes)) {
		first := len(p.clauses) // where the parts of the compound being read begin
		eachWord(chunk, func(text string, kind wordKind) {
			switch {
			case kind == character:
			case kind == compound || kind == identifier:
				if first == len(p.clauses) { // all its parts were stop words
					p.clauses = append(p.clauses, clause{text: text, share: 1})
				}
				p.addWhole(ix.vocabulary.lookup(text), kind, p.clauses[first:])
			case stopWords[text]:
				stops = append(stops, clause{text: text, share: 1})
			default:
				p.clauses = append(p.clauses, clause{text: text, share: 1})
				if kind == plain {
					first = len(p.clauses)
				}
			}
		})
	}
	if len(p.clauses) == 0 {
		p.clauses = stops
	}
	p.clauses = distinct(p.clauses, maxClauses)
	for i := range p.clauses {
		ix.resolve(&p.clauses[i], i < guessed)
	}
	p.weigh(ix.count)
	return p
}

// addWhole lets a compound stand for each of its parts, so that GitHub finds github.
func (p *parsed) addWhole(whole *term, kind wordKind, parts []clause) {
	for i := range parts {
		parts[i].share = 1 / float32(math.Sqrt(float64(len(parts))))
		if whole != nil && len(parts[i].options) < maxGuessed {
			parts[i].options = append(parts[i].options, option{whole, 1})
		}
	}
	if whole != nil && kind == identifier && len(p.identifiers) < maxGuessed && !slices.Contains(p.identifiers, whole) {
		p.identifiers = append(p.identifiers, whole)
	}
}

func distinct(clauses []clause, limit int) []clause {
	kept := clauses[:0]
	for _, c := range clauses {
		if len(kept) < limit && !slices.ContainsFunc(kept, func(k clause) bool { return k.text == c.text }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// resolve finds a clause's terms: its own, those that it begins and, failing both, those that it misspells.
func (ix *Index) resolve(c *clause, guess bool) {
	own := ix.vocabulary.lookup(c.text)
	add := func(terms []*term, worth float32) {
		for _, t := range terms {
			if t != own {
				c.options = append(c.options, option{t, worth})
			}
		}
	}
	if own != nil {
		c.options = append(c.options, option{own, 1})
	}
	if !guess {
		return
	}
	if hasDigit(c.text) {
		const shortestHash = 7 // T12 must not find T120, but a commit may be abbreviated
		if own == nil && len(c.text) >= shortestHash {
			add(ix.vocabulary.completions(c.text), completionWorth)
		}
		return
	}
	add(ix.vocabulary.completions(c.text), completionWorth)
	if len(c.options) == 0 {
		add(ix.vocabulary.corrections(c.text), correctionWorth)
	}
}

// weigh gives each clause BM25's weight for the commonest of its terms. A word that no document has
// weighs as much as the query's rarest: enough to count against a match, too little to rule it out.
func (p *parsed) weigh(documents int) {
	var rarest float32
	for i := range p.clauses {
		c, having := &p.clauses[i], 0
		for _, o := range c.options {
			having = max(having, len(o.term.postings))
		}
		if having > 0 {
			c.weight = c.share * rarity(having, documents)
			rarest = max(rarest, c.weight)
		}
	}
	for i := range p.clauses {
		if p.clauses[i].weight == 0 {
			p.clauses[i].weight = rarest
		}
		p.weight += p.clauses[i].weight
	}
}

func rarity(having, documents int) float32 {
	return float32(math.Log(1 + (float64(documents-having)+0.5)/(float64(having)+0.5)))
}
