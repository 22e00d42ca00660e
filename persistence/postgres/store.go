// Package postgres keeps a store in a PostgreSQL database that several servers share.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"taskhelix/persistence"
)

// format is the version that schema.sql stamps.
const format = 1

//go:embed schema.sql
var schemaSQL string

// A Store is one server's connection to the database.
type Store struct {
	pool     *pgxpool.Pool
	address  string
	patience time.Duration // how long the database may be silent
	id       string        // tells this server's notices from others'
	channel  string        // differs between the stores in one database

	unsure sync.Map // the scopes whose last commit may have gone unannounced

	answers atomic.Uint64 // counts statements, to tell one slow statement from a silent database
	silent  atomic.Bool

	closed   atomic.Bool
	life     context.Context // ends with Close
	end      context.CancelFunc
	sweeping sync.WaitGroup
}

var _ persistence.Shared = (*Store)(nil)

// Open connects, and creates the tables if the URL's schema lacks them.
func Open(ctx context.Context, url string) (*Store, error) { return open(ctx, url, 5*time.Second) }

func open(ctx context.Context, url string, patience time.Duration) (*Store, error) {
	config, err := configure(url, patience)
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(config.ConnConfig.Host, strconv.Itoa(int(config.ConnConfig.Port)))
	s := &Store{address: address, patience: patience, id: rand.Text()}
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, s.explain(err)
	}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.sweeping.Go(s.sweepUntilClosed)
	return s, nil
}

func (s *Store) prepare(ctx context.Context) error {
	// Asking first lets a role that may not create tables use those that exist.
	var exists bool
	err := s.query(ctx, statement{sql: `SELECT to_regclass('taskhelix_format') IS NOT NULL`, into: []any{&exists}})
	if err == nil && !exists {
		err = s.query(ctx, statement{sql: schemaSQL, extra: s.patience})
	}
	if err != nil {
		return err
	}
	var found int
	err = s.query(ctx, statement{sql: `SELECT version, 'taskhelix_' || tableoid FROM taskhelix_format`, into: []any{&found, &s.channel}})
	if err == nil && found != format {
		return fmt.Errorf("the store in PostgreSQL at %s has format %d, and this taskhelix reads format %d: upgrade taskhelix", s.address, found, format)
	}
	return err
}

const commitSQL = `CALL taskhelix_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, NULL)`

// Commit goes on if ctx ends, because cancelling it could come between the write and its notice.
func (s *Store) Commit(ctx context.Context, scope string, expect uint64, batch persistence.Batch) error {
	if err := cmp.Or(ctx.Err(), persistence.CheckCommit(scope, batch)); err != nil {
		return err
	}
	count := len(batch.Records)
	paged, expires := make([]bool, count), make([]pgtype.Timestamptz, count)
	keys, values := make([][]byte, count), make([][]byte, count)
	var extra time.Duration // a large batch takes a while before its one answer
	for i, record := range batch.Records {
		paged[i], keys[i], values[i] = record.Paged, []byte(record.Key), record.Value
		expires[i] = pgtype.Timestamptz{Time: record.Expires.Truncate(time.Millisecond), Valid: record.Paged && !record.Expires.IsZero()}
		extra += time.Millisecond + time.Duration(len(record.Value))*time.Microsecond
	}
	if batch.Clear {
		extra += time.Minute
	}
	var applied bool
	_, retried, err := s.run(context.WithoutCancel(ctx), statement{sql: commitSQL, into: []any{&applied}, extra: extra, args: []any{
		scope, bigint(expect), batch.Group, batch.Summary, batch.Clear, paged, keys, expires, values, s.channel, s.id + changed + scope,
	}})
	switch {
	case applied:
		return nil
	case err == nil && !retried:
		return persistence.ErrConflict
	}
	s.announceUnsure(scope)
	if err == nil { // the rival may be this commit's own first try
		return s.explain(errors.New("the connection broke during a commit"))
	}
	return err
}

func bigint(version uint64) int64 { return int64(min(version, math.MaxInt64)) }

// name turns one that text cannot hold into NULL, which matches nothing.
func name(text string) pgtype.Text {
	return pgtype.Text{String: text, Valid: persistence.ValidName(text)}
}

// The first row is the head and the clock; each other is a record.
const sinceSQL = `
	SELECT coalesce(max(version), 0), coalesce(max(cleared), 0) > $2, now(), NULL::bytea, NULL::bytea FROM taskhelix_heads WHERE scope = $1
	UNION ALL
	SELECT 0, false, NULL, key, value FROM taskhelix_records WHERE scope = $1 AND NOT paged AND version > $2`

func (s *Store) Since(ctx context.Context, scope string, after uint64) (persistence.Changes, error) {
	var (
		changes    persistence.Changes
		version    int64
		cleared    bool
		now        pgtype.Timestamptz
		key, value []byte
	)
	err := s.query(ctx, statement{sql: sinceSQL, args: []any{name(scope), bigint(after)}, into: []any{&version, &cleared, &now, &key, &value}, row: func() error {
		if now.Valid {
			changes.Version, changes.Cleared, changes.Now = uint64(version), cleared, now.Time
		} else {
			changes.Records = append(changes.Records, persistence.Record{Key: string(key), Value: value})
		}
		return nil
	}})
	if err != nil {
		return persistence.Changes{}, err
	}
	return changes, nil
}

const getSQL = `
	SELECT (SELECT value FROM taskhelix_records WHERE scope = $1 AND paged AND key = wanted)
	FROM unnest($2::bytea[]) WITH ORDINALITY AS given (wanted, place) ORDER BY place`

func (s *Store) Get(ctx context.Context, scope string, keys []string) ([][]byte, error) {
	wanted, values := make([][]byte, len(keys)), make([][]byte, 0, len(keys))
	for i, key := range keys {
		wanted[i] = []byte(key)
	}
	var value []byte
	err := s.query(ctx, statement{sql: getSQL, args: []any{name(scope), wanted}, into: []any{&value}, row: func() error {
		values = append(values, value)
		return nil
	}})
	if err != nil {
		return nil, err
	}
	return values, nil
}

func (s *Store) Head(ctx context.Context, scope string) (persistence.Head, error) {
	heads, err := s.heads(ctx, `scope = $1`, name(scope))
	if len(heads) == 0 {
		return persistence.Head{Scope: scope}, err
	}
	return heads[0], nil
}

func (s *Store) Heads(ctx context.Context, group string) ([]persistence.Head, error) {
	if group == "" {
		return s.heads(ctx, `summary <> ''`)
	}
	return s.heads(ctx, `summary <> '' AND "group" = $1`, name(group))
}

func (s *Store) heads(ctx context.Context, where string, args ...any) ([]persistence.Head, error) {
	var heads []persistence.Head
	var head persistence.Head
	err := s.query(ctx, statement{
		sql:  `SELECT scope, "group", version, summary FROM taskhelix_heads WHERE ` + where,
		args: args, into: []any{&head.Scope, &head.Group, &head.Version, &head.Summary},
		row: func() error {
			heads = append(heads, head)
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	return heads, nil
}

func (s *Store) Scan(ctx context.Context, scope string, visit func(persistence.Record) error) error {
	var (
		key, value []byte
		paged      bool
		expires    pgtype.Timestamptz
	)
	return s.query(ctx, statement{
		sql:  `SELECT key, value, paged, expires FROM taskhelix_records WHERE scope = $1 ORDER BY paged, key`,
		args: []any{name(scope)}, into: []any{&key, &value, &paged, &expires},
		row: func() error {
			return visit(persistence.Record{Key: string(key), Value: value, Paged: paged, Expires: expires.Time})
		},
	})
}

func (s *Store) Size(ctx context.Context) (size int64, err error) {
	err = s.query(ctx, statement{sql: `SELECT pg_total_relation_size('taskhelix_heads') + pg_total_relation_size('taskhelix_records')`, into: []any{&size}})
	return size, err
}

// SKIP LOCKED lets servers sweep side by side, and never makes a sweep wait for a commit.
const sweepSQL = `
	DELETE FROM taskhelix_records WHERE ctid = ANY (ARRAY (
		SELECT ctid FROM taskhelix_records WHERE expires <= now() LIMIT 1000 FOR UPDATE SKIP LOCKED
	)) RETURNING true`

func (s *Store) sweep(ctx context.Context) error {
	for {
		if rows, _, err := s.run(ctx, statement{sql: sweepSQL, into: []any{nil}}); err != nil || rows == 0 {
			return err
		}
	}
}

func (s *Store) sweepUntilClosed() {
	for sleep(s.life, time.Minute) {
		_ = s.sweep(s.life) // the next one makes up for it
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Close also ends Follow.
func (s *Store) Close() error {
	s.closed.Store(true)
	s.end()
	s.sweeping.Wait()
	s.pool.Close()
	return nil
}
