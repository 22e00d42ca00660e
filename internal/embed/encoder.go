package embed

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/edsrzf/mmap-go"
	"github.com/tphakala/simd/f32"
)

// An encoder is BERT with mean pooling. A matrix is a slice of its rows, end to end; a text has a row for each token.
type encoder struct {
	config
	name      string
	tokenizer *tokenizer
	mapped    mmap.MMap

	words, positions, segments []float32
	norm                       layerNorm
	layers                     []layer

	scratch sync.Pool // of *[]float32
}

type layer struct {
	query, key, value, mix dense
	widen, narrow          dense
	mixNorm, finalNorm     layerNorm
}

func row(matrix []float32, i, width int) []float32 { return matrix[i*width:][:width] }

func (e *encoder) embed(text string) (vector []float32, err error) {
	// Someone may overwrite the mapped file, which must cost a search its vector and not the server its life.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			vector, err = nil, fmt.Errorf("the model's weights can no longer be read (%v); restart the server", fault)
		}
	}()
	buffer, _ := e.scratch.Get().(*[]float32)
	if buffer == nil {
		buffer = new(make([]float32, maxTokens*(5*e.Width+e.InnerWidth)))
	}
	defer e.scratch.Put(buffer)

	ids := e.tokenizer.encode(text)
	size := len(ids) * e.Width
	x, q, k, v, y := row(*buffer, 0, size), row(*buffer, 1, size), row(*buffer, 2, size), row(*buffer, 3, size), row(*buffer, 4, size)
	wide := (*buffer)[5*size:][:len(ids)*e.InnerWidth]
	for i, id := range ids {
		f32.Add(row(x, i, e.Width), row(e.words, id, e.Width), row(e.segments, 0, e.Width))
	}
	e.norm.addTo(x, e.positions[:size])
	for _, l := range e.layers {
		l.query.apply(q, x)
		l.key.apply(k, x)
		l.value.apply(v, x)
		e.attend(y, q, k, v)
		l.mix.apply(q, y)
		l.mixNorm.addTo(x, q)
		l.widen.apply(wide, x)
		gelu(wide)
		l.narrow.apply(y, wide)
		l.finalNorm.addTo(x, y)
		runtime.Gosched() // calls that are waiting for this core are more urgent
	}
	vector = make([]float32, e.Width)
	for i := range ids {
		f32.Add(vector, vector, row(x, i, e.Width))
	}
	f32.Normalize(vector, vector)
	return vector, nil
}

// attend gives each token, head by head, the mean of the values weighted by how well their keys fit its query.
func (e *encoder) attend(out, q, k, v []float32) {
	tokens, width := len(q)/e.Width, e.Width/e.Heads
	scale := float32(1 / math.Sqrt(float64(width)))
	weights, columns := make([]float32, tokens), make([]float32, width*tokens)
	for head := range e.Heads {
		of := func(matrix []float32, token int) []float32 { return row(matrix, token*e.Heads+head, width) }
		for token := range tokens {
			for i, value := range of(v, token) {
				columns[i*tokens+token] = value
			}
		}
		for token := range tokens {
			f32.DotProductStrided(weights, k[head*width:], of(q, token), tokens, width, e.Width)
			f32.Scale(weights, weights, scale)
			softmax(weights)
			f32.DotProductStrided(of(out, token), columns, weights, width, tokens, tokens)
		}
	}
}

func softmax(x []float32) {
	f32.AddScalar(x, x, -f32.Max(x))
	f32.ExpInPlace(x)
	f32.Scale(x, x, 1/f32.Sum(x))
}

// The normal distribution is tabled between ±normalReach, since math.Erf would take a fifth of a text's time.
const normalReach, normalSteps = 6, 256

var normalTable = sync.OnceValue(func() (table *[2*normalReach*normalSteps + 2]float32) {
	table = new([len(table)]float32)
	for i := range table {
		table[i] = float32(0.5 + 0.5*math.Erf((float64(i)/normalSteps-normalReach)/math.Sqrt2))
	}
	return table
})

func gelu(x []float32) {
	table := normalTable()
	for i, value := range x {
		at := (min(max(value, -normalReach), normalReach) + normalReach) * normalSteps
		below := int(at)
		x[i] = value * (table[below] + (at-float32(below))*(table[below+1]-table[below]))
	}
}

type layerNorm struct {
	scale, shift []float32
	epsilon      float32
}

// addTo adds y to x, and normalises each row of the sum.
func (n layerNorm) addTo(x, y []float32) {
	f32.Add(x, x, y)
	width := len(n.scale)
	for i := range len(x) / width {
		r := row(x, i, width)
		f32.AddScalar(r, r, -f32.Mean(r))
		f32.Scale(r, r, float32(1/math.Sqrt(float64(f32.SumOfSquares(r)/float32(width)+n.epsilon))))
		f32.FMA(r, r, n.scale, n.shift)
	}
}
