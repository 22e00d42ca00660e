package actors

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"taskhelix/internal/project"
	m "taskhelix/messages"
	"taskhelix/persistence"
)

// The stored format of the keys: one scope, with a record for each key and for each budget that was set for no key.
const (
	keysScope     = "keys"
	keyRecord     = "key/"     // and the key's name
	pendingRecord = "pending/" // and the hash that the budget is under
	// engineGroup keeps the engine's own scopes apart from any repository's, whose names have no slash.
	engineGroup = "/"
)

// engineBatch lists a scope that is not a project, so that it is copied with the store.
func engineBatch(records ...persistence.Record) persistence.Batch {
	return persistence.Batch{Records: records, Summary: []byte{0}, Group: engineGroup}
}

type storedKey struct {
	m.Key
	Hash string `cbor:"30,keyasint,omitempty"`

	account string          // the hash of its name, which its budget is under
	life    context.Context // ends when it is revoked
	end     context.CancelFunc
}

// A ring is the keys at one version. It never changes.
type ring struct {
	version uint64
	byName  map[string]*storedKey
	byHash  map[string]*storedKey // those that can sign in
	pending map[string]bool
}

// The keyring is read on every call and seldom written, so it is a snapshot and not an actor.
type keyring struct {
	store   persistence.Store
	shared  bool
	mu      sync.Mutex
	current atomic.Pointer[ring]
	doubted atomic.Bool // the store may have a later version
}

func (k *keyring) get(ctx context.Context) (*ring, error) {
	if r := k.current.Load(); r != nil && !k.doubted.Load() {
		return r, nil
	}
	return k.refresh(ctx)
}

func (k *keyring) refresh(ctx context.Context) (*ring, error) {
	// Anyone can cause a refresh, with an unknown key, so it reads the keys only if they have changed.
	if r := k.current.Load(); r != nil && !k.doubted.Load() {
		head, err := k.store.Head(ctx, keysScope)
		if err != nil {
			return nil, unreadable(err)
		} else if head.Version == r.version {
			return r, nil
		}
	}
	changes, err := k.store.Since(ctx, keysScope, 0)
	if err != nil {
		return nil, unreadable(err)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.doubted.Store(false)
	old := cmp.Or(k.current.Load(), &ring{})
	if old.byName != nil && changes.Version <= old.version {
		return old, nil
	}
	r := &ring{version: changes.Version, byName: map[string]*storedKey{}, byHash: map[string]*storedKey{}, pending: map[string]bool{}}
	for _, record := range changes.Records {
		if hash, ok := strings.CutPrefix(record.Key, pendingRecord); ok {
			r.pending[hash] = true
			continue
		}
		key, err := project.Decode[storedKey](record.Value)
		if err != nil {
			return nil, unreadable(err)
		}
		if same := old.byHash[key.Hash]; same != nil && key.RevokedAt == 0 {
			key = same
		} else {
			key.account = m.Hash(key.Name)
			key.life, key.end = context.WithCancel(context.Background())
		}
		if r.byName[key.Name] = key; key.RevokedAt == 0 {
			r.byHash[key.Hash] = key
		}
	}
	k.current.Store(r)
	for hash, key := range old.byHash {
		if r.byHash[hash] == nil {
			key.end()
		}
	}
	return r, nil
}

// find looks again before it gives up on a key that another server may just have made.
func (k *keyring) find(ctx context.Context, in func(*ring) *storedKey) (*storedKey, error) {
	r, err := k.get(ctx)
	if err == nil && k.shared && in(r) == nil {
		r, err = k.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return in(r), nil
}

func (k *keyring) authenticate(ctx context.Context, request m.Authenticate) (*m.Authenticated, error) {
	if request.Hash == "" { // no key can match, and news of the first one comes as that of a revocation does
		r, err := k.get(ctx)
		return &m.Authenticated{Required: err != nil || len(r.byName) > 0}, err
	}
	reply := &m.Authenticated{}
	key, err := k.find(ctx, func(r *ring) *storedKey {
		reply.Required = len(r.byName) > 0
		return r.byHash[request.Hash]
	})
	if key != nil {
		reply.Key = &key.Key
	}
	return reply, err
}

// write stores the record that decide makes of the latest keys, if it makes one.
func (k *keyring) write(ctx context.Context, decide func(*ring) (key string, value any, err error)) error {
	for began := time.Now(); time.Since(began) < contentionLimit; {
		r, err := k.refresh(ctx)
		if err != nil {
			return err
		}
		key, value, err := decide(r)
		if err != nil || key == "" {
			return err
		}
		err = k.store.Commit(ctx, keysScope, r.version, engineBatch(persistence.Record{Key: key, Value: project.Encode(value)}))
		if errors.Is(err, persistence.ErrConflict) {
			continue
		}
		if _, unread := k.refresh(context.WithoutCancel(ctx)); unread != nil {
			k.doubted.Store(true)
		}
		if err != nil {
			return unsaved(err)
		}
		return nil
	}
	return errContended
}

var keyName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

func (k *keyring) create(ctx context.Context, request m.CreateKey) (*m.Key, error) {
	key := m.Key{Name: request.Key.Name, ReadOnly: request.Key.ReadOnly, CreatedAt: m.At(time.Now())}
	if !keyName.MatchString(key.Name) || strings.EqualFold(key.Name, m.RootKey) || request.Hash == "" {
		return nil, m.Invalid.Errorf("%.100q cannot name a key. Use up to 64 letters, digits, dots, dashes and underscores, and not %q.", key.Name, m.RootKey)
	}
	for _, granted := range request.Key.Projects {
		if granted = normal(granted); !isProjectID(granted) && checkRepo(granted) != nil {
			return nil, m.Invalid.Errorf("%.100q is not a project. Give a proj_ id or owner/repo.", granted)
		}
		key.Projects = append(key.Projects, granted)
	}
	err := k.write(ctx, func(r *ring) (string, any, error) {
		switch old := r.byName[key.Name]; {
		case old != nil && old.Hash == request.Hash:
			key = old.Key
			return "", nil, nil
		case old != nil && old.RevokedAt == 0:
			return "", nil, m.Conflict.Errorf("There is already a key named %s. Revoke it first, or choose another name.", key.Name)
		}
		return keyRecord + key.Name, &storedKey{Key: key, Hash: request.Hash}, nil
	})
	return &key, err
}

func (k *keyring) revoke(ctx context.Context, request m.RevokeKey) (*m.Key, error) {
	var key m.Key
	err := k.write(ctx, func(r *ring) (string, any, error) {
		old := r.byName[request.Name]
		if old == nil {
			return "", nil, m.NotFound.Errorf("There is no stored key named %.100q. Run taskhelix key list to see them.", request.Name)
		}
		if key = old.Key; key.RevokedAt != 0 {
			return "", nil, nil
		}
		key.RevokedAt = m.At(time.Now())
		return keyRecord + key.Name, &storedKey{Key: key, Hash: old.Hash}, nil
	})
	return &key, err
}

func (k *keyring) list(ctx context.Context) (*m.KeyList, error) {
	r, err := k.refresh(ctx)
	if err != nil {
		return nil, err
	}
	reply := &m.KeyList{Keys: []m.Key{}}
	for _, name := range slices.Sorted(maps.Keys(r.byName)) {
		reply.Keys = append(reply.Keys, r.byName[name].Key)
	}
	return reply, nil
}

// names are those of the keys that can sign in, root first.
func (r *ring) names() []string {
	var names []string
	for _, key := range r.byHash {
		names = append(names, key.Name)
	}
	slices.Sort(names)
	return append([]string{m.RootKey}, names...)
}
