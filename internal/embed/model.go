// Package embed turns texts into vectors with a small BERT model, in pure Go. It fetches the model
// once; no text leaves the machine.
package embed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// These say, in a phrase fit for a reply, why the model is not usable.
var (
	ErrOff            = errors.New("embeddings are off")
	ErrNotDownloaded  = errors.New("the model is not downloaded yet")
	ErrDownloading    = errors.New("the model is still downloading")
	ErrDownloadFailed = errors.New("the model could not be downloaded; `taskhelix model pull` says why")
	ErrUnreadable     = errors.New("the model's folder is unusable; `taskhelix model pull` says why")
	ErrClosed         = errors.New("the model is closed")
)

// After a failure, the next try waits twice as long as the one before.
const firstRetry, longestRetry = 30 * time.Second, time.Hour

// A Model is safe for concurrent use.
type Model struct {
	off    bool
	folder string // the user's own; empty for the release
	source release

	life   context.Context
	cancel context.CancelFunc
	// A batch takes turns in its own lane, so that single texts, which someone waits for, never queue behind it.
	singles, batches chan struct{}

	encoder atomic.Pointer[encoder]
	inUse   sync.RWMutex // held to read the encoder's mapped weights

	mu          sync.Mutex
	downloading chan struct{} // closed when the background download ends; nil when there is none
	failure     error
	retryAt     time.Time
	delay       time.Duration
}

// New reads TASKHELIX_EMBEDDINGS's value: empty for the default model, "off", or a model's folder. It does no I/O.
func New(setting string) *Model {
	cores := min(runtime.NumCPU(), runtime.GOMAXPROCS(0))
	m := &Model{
		off: strings.EqualFold(setting, "off"), folder: setting, source: miniLM,
		singles: make(chan struct{}, cores), batches: make(chan struct{}, max(cores/4, 1)),
	}
	m.life, m.cancel = context.WithCancel(context.Background())
	return m
}

// Name identifies the weights, so that one model's vectors are never taken for another's.
// It loads a model that is in the user's own folder, and is empty if that fails.
func (m *Model) Name() string {
	if m.folder == "" {
		return nameOf(m.source.files)
	}
	_ = m.Load(m.life, false)
	if e := m.encoder.Load(); e != nil {
		return e.name
	}
	return ""
}

// Load returns nil once the model is usable, reading it from disk if it is there. Otherwise it returns
// one of this package's errors at once, having started one background download if asked to.
func (m *Model) Load(_ context.Context, download bool) error {
	if m.off {
		return ErrOff
	}
	if m.encoder.Load() != nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.life.Err() != nil:
		return ErrClosed
	case m.downloading != nil:
		return ErrDownloading
	case errors.Is(m.failure, ErrUnreadable) && time.Now().Before(m.retryAt):
		return m.failure
	}
	// While a download backs off, `model pull` may bring the files, so the disk is still looked at.
	err := m.open()
	switch {
	case err == nil:
		return nil
	case m.folder != "":
		m.fail(ErrUnreadable, err)
		return m.failure
	case time.Now().Before(m.retryAt):
		return m.failure
	case !download:
		return ErrNotDownloaded
	}
	m.downloading = make(chan struct{})
	go m.download()
	return ErrDownloading
}

func (m *Model) download() {
	err := m.Pull(m.life, nil)
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && m.life.Err() == nil {
		m.fail(ErrDownloadFailed, err)
	}
	close(m.downloading)
	m.downloading = nil
}

func (m *Model) fail(phrase, cause error) {
	m.delay = min(max(2*m.delay, firstRetry), longestRetry)
	m.failure, m.retryAt = phrase, time.Now().Add(m.delay)
	slog.Warn("search goes by keywords only", "cause", cause, "retry_in", m.delay)
}

// open reads the model from disk. The caller holds mu.
func (m *Model) open() error {
	if m.life.Err() != nil {
		return ErrClosed
	}
	if m.encoder.Load() != nil {
		return nil
	}
	folder, err := m.Folder()
	if err != nil {
		return err
	}
	var files []file
	if m.folder == "" {
		files, err = m.source.files, m.source.verify(folder)
	} else {
		files, err = describe(folder)
	}
	if err != nil {
		return err
	}
	e, err := openEncoder(folder)
	if err != nil {
		return err
	}
	e.name = nameOf(files)
	m.encoder.Store(e)
	return nil
}

// Folder is where the model's files are, or will be.
func (m *Model) Folder() (string, error) {
	if m.off {
		return "", ErrOff
	}
	if m.folder != "" {
		return m.folder, nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "taskhelix", "models", filepath.Base(m.source.repository)+"-"+m.source.revision[:8]), err
}

// Pull downloads the model unless it is there, and loads it. Of the user's own folder, it checks that it loads.
// progress, which may be nil, is told the bytes so far.
func (m *Model) Pull(ctx context.Context, progress func(done, total int64)) error {
	if m.off {
		return fmt.Errorf("%w. Unset TASKHELIX_EMBEDDINGS to use the default model", ErrOff)
	}
	folder, err := m.Folder()
	if err == nil && m.folder == "" {
		err = m.source.fetch(ctx, folder, progress)
	}
	if err != nil {
		return fmt.Errorf("downloading the model: %w. Try again, or set TASKHELIX_EMBEDDINGS to a folder that holds it", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.open(); err != nil {
		return fmt.Errorf("reading the model in %s: %w. It needs a BERT model's %s", folder, err, strings.Join(fileNames, ", "))
	}
	return nil
}

// Embed returns a unit vector for each text's first 128 tokens. Load must have succeeded.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	lane := m.singles
	if len(texts) > 1 {
		lane = m.batches
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		var err error
		if vectors[i], err = m.embed(ctx, lane, text); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

func (m *Model) embed(ctx context.Context, lane chan struct{}, text string) ([]float32, error) {
	if err := errors.Join(ctx.Err(), m.Load(ctx, false)); err != nil {
		return nil, err
	}
	select {
	case lane <- struct{}{}:
		defer func() { <-lane }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	e := m.encoder.Load()
	if e == nil {
		return nil, ErrClosed
	}
	return e.embed(text)
}

// Close stops any download, which a later one resumes, and frees the weights.
func (m *Model) Close() {
	m.cancel()
	m.mu.Lock()
	downloading, e := m.downloading, m.encoder.Swap(nil)
	m.mu.Unlock()
	if downloading != nil {
		<-downloading
	}
	if e != nil {
		m.inUse.Lock()
		defer m.inUse.Unlock()
		e.close()
	}
}
