package search

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// vocabularyWord spells the word of this rank; 0 is the commonest.
func vocabularyWord(rank uint64) string {
	random, word := rand.New(rand.NewPCG(rank, 1)), ""
	for range 3 + rank%3 {
		word += string("bcdfghklmnprstvz"[random.IntN(16)]) + string("aiou"[random.IntN(4)])
	}
	return word
}

// generated has documents of 46 words, whose frequencies fall off as a language's do.
func generated(documents int) *Index {
	ix, words := NewIndex(), make([]string, 30*documents/100+2000)
	for rank := range words {
		words[rank] = vocabularyWord(uint64(rank))
	}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 8, uint64(len(words)-1))
	text := func(length int) string {
		var text strings.Builder
		for range length {
			text.WriteString(words[zipf.Uint64()] + " ")
		}
		return text.String()
	}
	for id := range documents {
		ix.Put(uint32(id), Document{Code: fmt.Sprintf("T%02d", id), Title: text(6), Body: text(40)})
	}
	return ix
}

func BenchmarkSearch(b *testing.B) {
	typo := vocabularyWord(302)
	usual := vocabularyWord(20) + " " + vocabularyWord(200) + " " + vocabularyWord(900)
	for _, documents := range []int{1000, 100_000} {
		ix := generated(documents)
		teachAll(ix, scattered)
		for _, c := range []struct {
			name string
			Query
		}{
			{"usual", Query{Text: usual}},
			{"commonest", Query{Text: vocabularyWord(0) + " " + vocabularyWord(1) + " " + vocabularyWord(2)}},
			{"code", Query{Text: "T500"}},
			{"prefix", Query{Text: typo[:3]}},
			{"typo", Query{Text: typo[:3] + "ee" + typo[5:]}},
			{"hybrid", Query{Text: usual, Vector: scattered(usual)}},
		} {
			c.Limit, c.Allow = 20, func(id uint32) bool { return id%10 != 1 }
			b.Run(fmt.Sprintf("%s/%d", c.name, documents), func(b *testing.B) {
				for b.Loop() {
					ix.Search(c.Query)
				}
			})
		}
	}
}

func BenchmarkPut(b *testing.B) {
	for _, documents := range []int{1000, 100_000} {
		ix := generated(documents)
		b.Run(fmt.Sprint(documents), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				other := ix.entries[(i*7+1)%documents]
				ix.Put(uint32(i%documents), Document{Title: other.title, Body: other.body})
			}
		})
	}
}

func BenchmarkIndexing(b *testing.B) {
	for b.Loop() {
		generated(10_000)
	}
}
