package embed

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nlpodyssey/safetensors"
	"github.com/tphakala/simd/f32"
)

const tinyConfig = `{"model_type":"bert","hidden_act":"gelu","hidden_size":8,"intermediate_size":18,"num_attention_heads":2,
"num_hidden_layers":1,"vocab_size":8,"max_position_embeddings":128,"type_vocab_size":2,"layer_norm_eps":1e-12}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func randomFloats(random *rand.Rand, n int) []float32 {
	numbers := make([]float32, n)
	for i := range numbers {
		numbers[i] = float32(random.NormFloat64())
	}
	return numbers
}

// tinyFolder writes a one-layer model with random weights.
func tinyFolder(t *testing.T, seed uint64) string {
	random, tensors := rand.New(rand.NewPCG(seed, 0)), map[string]safetensors.TensorView{}
	add := func(name string, shape ...uint64) {
		size := 1
		for _, n := range shape {
			size *= int(n)
		}
		data := must(binary.Append(nil, binary.LittleEndian, randomFloats(random, size)))
		tensors[name] = must(safetensors.NewTensorView(safetensors.F32, shape, data))
	}
	addLayer := func(name string, shape ...uint64) {
		add(name+".weight", shape...)
		add(name+".bias", shape[0])
	}
	add("embeddings.word_embeddings.weight", 8, 8)
	add("embeddings.position_embeddings.weight", 128, 8)
	add("embeddings.token_type_embeddings.weight", 2, 8)
	const in = "encoder.layer.0."
	for _, name := range []string{"embeddings", in + "attention.output", in + "output"} {
		addLayer(name+".LayerNorm", 8)
	}
	for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
		addLayer(in+"attention."+name, 8, 8)
	}
	addLayer(in+"intermediate.dense", 18, 8)
	addLayer(in+"output.dense", 8, 18)

	folder := t.TempDir()
	write(t, folder, configFile, tinyConfig)
	write(t, folder, vocabularyFile, "[UNK]\n[CLS]\n[SEP]\nlog\n##in\ncafe\n-\n中\n")
	write(t, folder, weightsFile, string(must(safetensors.Serialize(tensors, nil))))
	return folder
}

func write(t *testing.T, folder, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func opened(t *testing.T, setting string) *Model {
	m := New(setting)
	t.Cleanup(m.Close)
	return m
}

// A hub serves a tiny model as Hugging Face would, to a scratch cache.
type hub struct {
	t      *testing.T
	source release

	mu       sync.Mutex
	requests []string // for the weights: each one's Range header
	fault    func(w http.ResponseWriter, r *http.Request, weights []byte)
}

func newHub(t *testing.T) *hub {
	folder := tinyFolder(t, 1)
	h := &hub{t: t, source: release{repository: "acme/tiny", revision: "0123456789", files: must(describe(folder))}}
	for i, f := range h.source.files {
		h.source.files[i].size = must(os.Stat(filepath.Join(folder, f.name))).Size()
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		directory, name := path.Split(r.URL.Path)
		if directory != "/acme/tiny/resolve/0123456789/" {
			http.NotFound(w, r)
			return
		}
		data := must(os.ReadFile(filepath.Join(folder, name)))
		if name == weightsFile {
			h.mu.Lock()
			h.requests = append(h.requests, r.Header.Get("Range"))
			fault := h.fault
			h.fault = nil
			h.mu.Unlock()
			if fault != nil {
				fault(w, r, data)
				return
			}
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	return h
}

func (h *hub) model() *Model {
	m := opened(h.t, "")
	m.source = h.source
	return m
}

func (h *hub) expectRequests(ranges ...string) {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.requests, ranges) {
		h.t.Errorf("requests for the weights: %q, want %q", h.requests, ranges)
	}
}

func awaitDownload(m *Model) {
	m.mu.Lock()
	downloading := m.downloading
	m.mu.Unlock()
	if downloading != nil {
		<-downloading
	}
}

func expect(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func TestLoadDownloadsOnceInTheBackground(t *testing.T) {
	h := newHub(t)
	proceed := make(chan struct{})
	h.fault = func(w http.ResponseWriter, _ *http.Request, weights []byte) {
		<-proceed
		_, _ = w.Write(weights)
	}
	m := h.model()
	expect(t, m.Load(t.Context(), false), ErrNotDownloaded)
	for range 5 {
		expect(t, m.Load(t.Context(), true), ErrDownloading)
	}
	close(proceed)
	awaitDownload(m)
	expect(t, m.Load(t.Context(), true), nil)
	expect(t, h.model().Load(t.Context(), false), nil)
	h.expectRequests("")
}

func TestFailedDownloadBacksOffButNoticesAPull(t *testing.T) {
	h := newHub(t)
	refuse := func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusForbidden) }
	m := h.model()
	for _, delay := range []time.Duration{firstRetry, 2 * firstRetry} {
		h.fault, m.retryAt = refuse, time.Time{}
		expect(t, m.Load(t.Context(), true), ErrDownloading)
		awaitDownload(m)
		expect(t, m.Load(t.Context(), true), ErrDownloadFailed)
		if m.delay != delay {
			t.Errorf("waits %v, want %v", m.delay, delay)
		}
	}
	h.expectRequests("", "")
	expect(t, h.model().Pull(t.Context(), nil), nil)
	expect(t, m.Load(t.Context(), true), nil)
}

func TestWrongBytesAreNeverKept(t *testing.T) {
	h := newHub(t)
	h.fault = func(w http.ResponseWriter, _ *http.Request, weights []byte) {
		weights[len(weights)-1]++
		_, _ = w.Write(weights)
	}
	m := h.model()
	expect(t, m.Pull(t.Context(), nil), errChecksum)
	if left := must(filepath.Glob(filepath.Join(must(m.Folder()), weightsFile+"*"))); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	expect(t, m.Pull(t.Context(), nil), nil)
	m.Close()

	write(t, must(m.Folder()), weightsFile, "damaged on disk")
	again := h.model()
	expect(t, again.Load(t.Context(), true), ErrDownloading)
	awaitDownload(again)
	expect(t, again.Load(t.Context(), false), nil)
}

func TestInterruptedDownloadResumes(t *testing.T) {
	h := newHub(t)
	h.fault = func(w http.ResponseWriter, r *http.Request, weights []byte) {
		_, _ = w.Write(weights[:1000])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	expect(t, h.model().Pull(ctx, func(done, _ int64) {
		if done == h.source.files[0].size+h.source.files[1].size+1000 {
			cancel()
		}
	}), context.Canceled)

	var last, all int64
	expect(t, h.model().Pull(t.Context(), func(done, total int64) {
		if done < last {
			t.Errorf("progress went from %d back to %d", last, done)
		}
		last, all = done, total
	}), nil)
	if last != all || all == 0 {
		t.Errorf("progress ended at %d of %d", last, all)
	}
	h.expectRequests("", "bytes=1000-")
}

func TestCloseStopsADownload(t *testing.T) {
	h := newHub(t)
	started := make(chan struct{})
	h.fault = func(_ http.ResponseWriter, r *http.Request, _ []byte) {
		close(started)
		<-r.Context().Done()
	}
	m := h.model()
	expect(t, m.Load(t.Context(), true), ErrDownloading)
	<-started
	m.Close()
	expect(t, m.Load(t.Context(), true), ErrClosed)
}

func TestSimultaneousPullsDownloadOnce(t *testing.T) {
	h := newHub(t)
	var pulls sync.WaitGroup
	for range 4 {
		pulls.Go(func() {
			if err := h.model().Pull(t.Context(), nil); err != nil {
				t.Error(err)
			}
		})
	}
	pulls.Wait()
	h.expectRequests("")
}

func TestOff(t *testing.T) {
	m := opened(t, "OFF")
	expect(t, m.Load(t.Context(), true), ErrOff)
	expect(t, m.Pull(t.Context(), nil), ErrOff)
	_, err := m.Embed(t.Context(), []string{"text"})
	expect(t, err, ErrOff)
}

func TestNameFollowsTheWeights(t *testing.T) {
	h := newHub(t)
	released, same, other := h.model().Name(), opened(t, tinyFolder(t, 1)).Name(), opened(t, tinyFolder(t, 2)).Name()
	if released != same || same == other || other == "" {
		t.Errorf("release %q, its copy %q, other weights %q", released, same, other)
	}
}

func TestUnusableFolderIsExplained(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{configFile, "{", "config.json"},
		{configFile, strings.Replace(tinyConfig, "bert", "mpnet", 1), "does not describe a BERT model"},
		{configFile, strings.Replace(tinyConfig, "18", "20", 1), "no float32 tensor"},
		{vocabularyFile, "a\n", "lacks"},
		{vocabularyFile, strings.Repeat("a\n", 9), "more tokens"},
		{weightsFile, "", weightsFile},
		{weightsFile, "version https://git-lfs.github.com/spec/v1", weightsFile},
	} {
		folder := tinyFolder(t, 1)
		write(t, folder, c.file, c.content)
		m := opened(t, folder)
		expect(t, m.Load(t.Context(), true), ErrUnreadable)
		if err := m.Pull(t.Context(), nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %q: got %v, want %q", c.file, c.content, err, c.want)
		}
	}
}

func TestTokens(t *testing.T) {
	tokenizer := must(openEncoder(tinyFolder(t, 1))).tokenizer
	for text, want := range map[string][]int{
		"":              {1, 2},
		"LOGIN Café":    {1, 3, 4, 5, 2},
		"log-login中中":   {1, 3, 6, 3, 4, 7, 7, 2},
		"logout \xff\a": {1, 0, 2},
	} {
		if got := tokenizer.encode(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	if got := tokenizer.encode(strings.Repeat("log ", 1e6)); len(got) != maxTokens || got[maxTokens-1] != 2 {
		t.Errorf("a long text has %d tokens, ending in %d", len(got), got[len(got)-1])
	}
}

func TestEmbedIsRepeatableAndEndsWithClose(t *testing.T) {
	m := opened(t, tinyFolder(t, 1))
	texts := []string{"login", strings.Repeat("cafe ", 500), ""}
	want := must(m.Embed(t.Context(), texts))
	if near(want[0], want[1], 1e-3) || !near([]float32{f32.SumOfSquares(want[0])}, []float32{1}, 1e-5) {
		t.Fatalf("want distinct unit vectors, got %v", want)
	}
	var callers, started sync.WaitGroup
	for i := range 6 {
		started.Add(1)
		callers.Go(func() {
			once := sync.OnceFunc(started.Done)
			for {
				got, err := m.Embed(t.Context(), texts[i%3:][:1])
				once()
				if errors.Is(err, ErrClosed) {
					return
				} else if err != nil || !slices.Equal(got[0], want[i%3]) {
					t.Errorf("got %v, %v; want %v", got, err, want[i%3])
					return
				}
			}
		})
	}
	started.Wait()
	m.Close()
	callers.Wait()
}

func TestQueryDoesNotQueueBehindBatches(t *testing.T) {
	m := opened(t, tinyFolder(t, 1))
	for range cap(m.batches) {
		m.batches <- struct{}{}
	}
	_, err := m.Embed(t.Context(), []string{"login"})
	expect(t, err, nil)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = m.Embed(ctx, []string{"login", "cafe"})
	expect(t, err, context.DeadlineExceeded)
}

func TestTruncatedWeightsAreAnErrorNotACrash(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems keep a mapped file's pages, or refuse to truncate it")
	}
	folder := tinyFolder(t, 1)
	m := opened(t, folder)
	expect(t, m.Load(t.Context(), false), nil)
	write(t, folder, weightsFile, "")
	if _, err := m.Embed(t.Context(), []string{"login"}); err == nil {
		t.Error("embedded with no weights")
	}
}

func TestDenseLayersOfAnyShape(t *testing.T) {
	checkDenseLayers(t, 40, 1e-4)
	checkDenseLayers(t, 2000, 1e-3) // several blocks, and longer sums, which round more
}

func checkDenseLayers(t *testing.T, widest int, tolerance float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		tokens, width, outputs := 1+random.IntN(5), 1+random.IntN(widest), 1+random.IntN(40)
		d, in := dense{randomFloats(random, outputs*width), randomFloats(random, outputs)}, randomFloats(random, tokens*width)
		got, want := make([]float32, tokens*outputs), slices.Repeat(d.biases, tokens)
		for i := range want {
			for j, weight := range row(d.weights, i%outputs, width) {
				want[i] += weight * in[i/outputs*width+j]
			}
		}
		if d.apply(got, in); !near(got, want, tolerance) {
			t.Fatalf("%d×%d×%d: %v, want %v", tokens, width, outputs, got, want)
		}
	}
}
