package embed

import "github.com/viterin/vek/vek32"

// A dense layer has a row of weights and a bias for each output. Nearly all of the model's time is spent here.
type dense struct{ weights, biases []float32 }

var hasSIMD = vek32.Info().Acceleration

func (d dense) apply(out, in []float32) {
	if hasSIMD {
		d.applyByRows(out, in, 0)
	} else {
		d.applyByBlocks(out, in)
	}
}

// applyByRows computes the outputs from first on.
func (d dense) applyByRows(out, in []float32, first int) {
	outputs := len(d.biases)
	width, tokens := len(d.weights)/outputs, len(out)/outputs
	for o := first; o < outputs; o++ {
		weights := row(d.weights, o, width)
		for t := range tokens {
			out[t*outputs+o] = d.biases[o] + vek32.Dot(weights, row(in, t, width))
		}
	}
}

// applyByBlocks takes four outputs of two tokens at once. Without SIMD, as on ARM, one sum at a time
// would leave the processor waiting on each addition.
func (d dense) applyByBlocks(out, in []float32) {
	outputs := len(d.biases)
	width, tokens := len(d.weights)/outputs, len(out)/outputs
	o := 0
	for ; o+4 <= outputs; o += 4 {
		w0, w1, w2, w3 := row(d.weights, o, width), row(d.weights, o+1, width), row(d.weights, o+2, width), row(d.weights, o+3, width)
		for t := 0; t < tokens; t += 2 {
			u := min(t+1, tokens-1)
			x, y := row(in, t, width), row(in, u, width)
			x0, x1, x2, x3 := d.biases[o], d.biases[o+1], d.biases[o+2], d.biases[o+3]
			y0, y1, y2, y3 := x0, x1, x2, x3
			for i := range x {
				x0, x1, x2, x3 = x0+x[i]*w0[i], x1+x[i]*w1[i], x2+x[i]*w2[i], x3+x[i]*w3[i]
				y0, y1, y2, y3 = y0+y[i]*w0[i], y1+y[i]*w1[i], y2+y[i]*w2[i], y3+y[i]*w3[i]
			}
			*(*[4]float32)(out[t*outputs+o:]) = [4]float32{x0, x1, x2, x3}
			*(*[4]float32)(out[u*outputs+o:]) = [4]float32{y0, y1, y2, y3}
		}
	}
	d.applyByRows(out, in, o)
}
