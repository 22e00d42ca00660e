package embed

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"github.com/nlpodyssey/safetensors"
)

// config is what the encoder needs of config.json.
type config struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Layers     int     `json:"num_hidden_layers"`
	Tokens     int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Epsilon    float32 `json:"layer_norm_eps"`
}

func readConfig(folder string) (c config, err error) {
	data, err := os.ReadFile(filepath.Join(folder, configFile))
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("%s: %w", configFile, err)
	}
	if c.Type != "bert" || c.Activation != "gelu" || c.Positions < maxTokens ||
		min(c.Width, c.InnerWidth, c.Heads, c.Layers, c.Segments) < 1 || c.Width%c.Heads != 0 {
		return c, errors.New(configFile + " does not describe a BERT model")
	}
	return c, nil
}

// openEncoder maps the weights, so that processes share them and unused ones take no memory.
func openEncoder(folder string) (e *encoder, err error) {
	e = &encoder{}
	if e.config, err = readConfig(folder); err != nil {
		return nil, err
	}
	vocabulary, err := os.ReadFile(filepath.Join(folder, vocabularyFile))
	if err != nil {
		return nil, err
	}
	if e.tokenizer, err = newTokenizer(string(vocabulary), e.Tokens); err != nil {
		return nil, err
	}
	f, err := os.Open(filepath.Join(folder, weightsFile))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if e.mapped, err = mmap.Map(f, mmap.RDONLY, 0); err == nil {
		err = e.readWeights()
	}
	if err != nil {
		e.close()
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}
	return e, nil
}

func (e *encoder) close() { _ = e.mapped.Unmap() }

func (e *encoder) readWeights() error {
	tensors, err := safetensors.Deserialize(e.mapped)
	if err != nil {
		return err
	}
	floats := func(name string, shape ...int) []float32 {
		t, found := tensors.Tensor(name)
		data := unsafe.Pointer(unsafe.SliceData(t.Data()))
		if !found || t.DType() != safetensors.F32 || uintptr(data)%4 != 0 ||
			!slices.EqualFunc(t.Shape(), shape, func(a uint64, b int) bool { return a == uint64(b) }) {
			err = fmt.Errorf("it has no float32 tensor %s of shape %v", name, shape)
			return nil
		}
		return unsafe.Slice((*float32)(data), len(t.Data())/4)
	}
	readDense := func(name string, out, in int) dense {
		return dense{floats(name+".weight", out, in), floats(name+".bias", out)}
	}
	readNorm := func(name string) layerNorm {
		return layerNorm{floats(name+".LayerNorm.weight", e.Width), floats(name+".LayerNorm.bias", e.Width), e.Epsilon}
	}
	e.words = floats("embeddings.word_embeddings.weight", e.Tokens, e.Width)
	e.positions = floats("embeddings.position_embeddings.weight", e.Positions, e.Width)
	e.segments = floats("embeddings.token_type_embeddings.weight", e.Segments, e.Width)
	e.norm = readNorm("embeddings")
	for i := 0; i < e.Layers && err == nil; i++ {
		in := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, layer{
			query:     readDense(in+"attention.self.query", e.Width, e.Width),
			key:       readDense(in+"attention.self.key", e.Width, e.Width),
			value:     readDense(in+"attention.self.value", e.Width, e.Width),
			mix:       readDense(in+"attention.output.dense", e.Width, e.Width),
			mixNorm:   readNorm(in + "attention.output"),
			widen:     readDense(in+"intermediate.dense", e.InnerWidth, e.Width),
			narrow:    readDense(in+"output.dense", e.Width, e.InnerWidth),
			finalNorm: readNorm(in + "output"),
		})
	}
	return err
}
