package actors

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"log/slog"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/x448/float16"

	"taskhelix/internal/project"
	"taskhelix/internal/search"
	"taskhelix/persistence"
)

// A Model turns texts into unit vectors.
type Model interface {
	// Load returns nil when the model is usable, and otherwise, at once, a phrase that says why not.
	Load(ctx context.Context, download bool) error
	Name() string
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

const (
	// A search waits this long for texts that are new since the last, unless there are too many to hope for.
	lessonWait     = 2 * time.Second
	textsWorthWait = 200

	// Vectors are a cache, by text, in a scope beside the project's. Those of replaced texts expire.
	vectorScope = "vectors/"
	vectorLife  = 180 * 24 * time.Hour

	// A query comes again with each page of a search, each report of a thread and each refresh of a board.
	queriesKept = 1024
)

// The teacher gives indexes their vectors, in the background and outside every actor.
type teacher struct {
	model      Model
	store      persistence.Store
	background *sync.WaitGroup
	queries    *lru.Cache[string, search.Vector]

	mu      sync.Mutex
	lessons map[search.Learner]chan struct{} // closed when over
}

func newTeacher(model Model, store persistence.Store, background *sync.WaitGroup) *teacher {
	queries, _ := lru.New[string, search.Vector](queriesKept) // fails only for a size below 1
	return &teacher{model: model, store: store, background: background, queries: queries, lessons: map[search.Learner]chan struct{}{}}
}

// meaning embeds a query. Teaching its index goes on for as long as life.
func (t *teacher) meaning(ctx, life context.Context, id string, need *project.NeedsMeaning) *project.Meaning {
	if t.model == nil {
		return &project.Meaning{Missing: "embeddings are off"}
	}
	if err := t.model.Load(ctx, need.Search); err != nil {
		return &project.Meaning{Missing: err.Error()}
	}
	key := id + t.vectorKey(need.Text) // by project, or a quick reply would tell what another had asked
	vector, known := t.queries.Get(key)
	if !known {
		vectors, err := t.model.Embed(ctx, []string{need.Text})
		if err != nil {
			return &project.Meaning{Missing: err.Error()}
		}
		vector = vectors[0]
		t.queries.Add(key, vector)
	}
	if unknown := need.Learner.Unembedded(); unknown > 0 {
		over := t.teach(life, id, need.Learner)
		if need.First || unknown <= textsWorthWait {
			select {
			case <-over:
			case <-time.After(lessonWait):
			case <-ctx.Done():
			}
		}
	}
	return &project.Meaning{Vector: vector}
}

func (t *teacher) teach(ctx context.Context, id string, learner search.Learner) (over chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if over = t.lessons[learner]; over != nil {
		return over
	}
	over = make(chan struct{})
	t.lessons[learner] = over
	t.background.Go(func() {
		defer func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			delete(t.lessons, learner)
			close(over)
		}()
		defer survive(id, func(error) {})
		for ctx.Err() == nil && learner.Unembedded() > 0 {
			if err := t.lesson(ctx, vectorScope+id, learner); err != nil {
				if ctx.Err() == nil {
					slog.Warn("could not embed a project's texts; the next search tries again", "project", id, "error", err)
				}
				return
			}
		}
	})
	return over
}

// lesson teaches the next texts: at once those that the store has a vector for, then the rest a few at a time.
func (t *teacher) lesson(ctx context.Context, scope string, learner search.Learner) error {
	const textsRead, textsEmbedded = 512, 8
	texts := learner.NextTexts(textsRead)
	keys := make([]string, len(texts))
	for i, text := range texts {
		keys[i] = t.vectorKey(text)
	}
	stored, err := t.store.Get(ctx, scope, keys)
	if err != nil {
		return err
	}
	var known, unknown []string
	var vectors []search.Vector
	for i, text := range texts {
		if stored[i] == nil {
			unknown = append(unknown, text)
		} else {
			known, vectors = append(known, text), append(vectors, unpack(stored[i]))
		}
	}
	learner.Learn(known, vectors)

	for texts := range slices.Chunk(unknown, textsEmbedded) {
		if vectors, err = t.model.Embed(ctx, texts); err != nil {
			return err
		}
		var batch persistence.Batch
		for i, text := range texts {
			packed := pack(vectors[i])
			vectors[i] = unpack(packed) // so that results are the same after a restart
			batch.Records = append(batch.Records, persistence.Record{Key: t.vectorKey(text), Value: packed, Paged: true, Expires: time.Now().Add(vectorLife)})
		}
		t.cache(ctx, scope, batch)
		learner.Learn(texts, vectors)
	}
	return nil
}

// cache may fail, since a vector can be made again.
func (t *teacher) cache(ctx context.Context, scope string, batch persistence.Batch) {
	if head, err := t.store.Head(ctx, scope); err == nil && ctx.Err() == nil && (head.Version > 0 || !batch.Clear) {
		_ = t.store.Commit(ctx, scope, head.Version, batch)
	}
}

// forget removes a deleted project's vectors.
func (t *teacher) forget(id string) {
	t.cache(context.Background(), vectorScope+id, persistence.Batch{Clear: true})
}

func (t *teacher) vectorKey(text string) string {
	sum := sha256.Sum256([]byte(t.model.Name() + "\x00" + text))
	return string(sum[:16])
}

func pack(vector search.Vector) []byte {
	packed := make([]byte, 0, 2*len(vector))
	for _, x := range vector {
		packed = binary.LittleEndian.AppendUint16(packed, float16.Fromfloat32(x).Bits())
	}
	return packed
}

func unpack(packed []byte) search.Vector {
	vector := make(search.Vector, len(packed)/2)
	for i := range vector {
		vector[i] = float16.Frombits(binary.LittleEndian.Uint16(packed[2*i:])).Float32()
	}
	return vector
}
