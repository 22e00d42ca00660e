package embed

import "github.com/tphakala/simd/f32"

// A dense layer has a row of weights and a bias for each output. Nearly all of the model's time is spent here.
type dense struct{ weights, biases []float32 }

// This many weights stay in the processor's first cache while every token passes by.
const blockWeights = 6144

func (d dense) apply(out, in []float32) {
	outputs := len(d.biases)
	width, tokens := len(d.weights)/outputs, len(out)/outputs
	block := max(blockWeights/width, 4)
	for o := 0; o < outputs; o += block {
		for t := range tokens {
			f32.DotProductStrided(row(out, t, outputs)[o:], d.weights[o*width:], row(in, t, width), block, width, width)
		}
	}
	for t := range tokens {
		f32.AccumulateAdd(out, d.biases, t*outputs)
	}
}
