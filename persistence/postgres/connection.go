package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"taskhelix/persistence"
)

// An unescaped @, /, ? or # in a password would put part of it in the host or database name, which errors show.
var wellEscaped = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

// sessionSettings overrule a database's defaults where those would break a promise.
// Every statement finds its rows by an index, so one plan serves all its calls.
const sessionSettings = `SELECT
	set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
	set_config('default_transaction_isolation', 'read committed', false),
	set_config('plan_cache_mode', 'force_generic_plan', false),
	set_config('enable_seqscan', 'off', false),
	set_config('jit', 'off', false)`

// misplacesPassword finds an option that lacks its ? or &, and so has become part of a name that errors show.
func misplacesPassword(config *pgx.ConnConfig) bool {
	return strings.Contains(strings.ToLower(fmt.Sprint(config.Host, config.User, config.Database, config.RuntimeParams)), "password=")
}

func configure(url string, patience time.Duration) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || !wellEscaped.MatchString(url) || misplacesPassword(config.ConnConfig) {
		// The parser's own error may quote the password.
		return nil, errors.New("the PostgreSQL URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, percent-encode any of @ / ? # % in its parts, and check its options and the files that they name")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = patience
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = 16
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "taskhelix"
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	return config, nil
}

// A statement is one round trip.
type statement struct {
	sql   string
	args  []any
	into  []any        // where each row goes
	row   func() error // called after each; its error is returned as it is
	extra time.Duration
}

var errSilent = errors.New("it did not answer in time")

// run tries once more after a broken connection, since a restart leaves the whole pool stale.
// A retry's result may be due to the first try, so retried tells of one.
func (s *Store) run(ctx context.Context, st statement) (rows int, retried bool, err error) {
	if s.closed.Load() {
		return 0, false, persistence.ErrClosed
	}
	if s.silent.Load() {
		return 0, false, s.explain(errSilent)
	}
	var rowErr error
	if visit := st.row; visit != nil {
		st.row = func() error {
			rowErr = visit()
			return rowErr
		}
	}
	answers := s.answers.Load()
	rows, broken, err := s.try(ctx, st)
	if broken {
		s.pool.Reset()
		if retried = rows == 0 && !errors.Is(err, errSilent); retried {
			rows, _, err = s.try(ctx, st)
		}
	}
	if errors.Is(err, errSilent) && s.answers.Load() == answers && s.silent.CompareAndSwap(false, true) {
		go s.awaitAnswer()
	}
	switch {
	case err == nil || rowErr != nil:
		return rows, retried, err
	case ctx.Err() != nil:
		return rows, retried, ctx.Err()
	}
	return rows, retried, s.explain(err)
}

// awaitAnswer does the waiting for everyone while the database is silent, so that calls fail at once.
func (s *Store) awaitAnswer() {
	defer s.silent.Store(false)
	for {
		if _, _, err := s.try(s.life, statement{sql: "SELECT"}); !errors.Is(err, errSilent) {
			return
		}
	}
}

// try gives up when the database is silent for too long, however long the whole answer takes.
func (s *Store) try(caller context.Context, st statement) (count int, broken bool, err error) {
	ctx, cancel := context.WithCancelCause(caller)
	defer cancel(nil)
	watchdog := time.AfterFunc(s.patience+st.extra, func() { cancel(errSilent) })
	defer watchdog.Stop()

	conn, err := s.pool.Acquire(ctx)
	if err == nil {
		defer conn.Release()
		rows, _ := conn.Query(ctx, st.sql, st.args...) // ForEachRow reports the error
		_, err = pgx.ForEachRow(rows, st.into, func() error {
			if count++; st.row == nil {
				return nil
			}
			watchdog.Stop()
			defer watchdog.Reset(s.patience + st.extra)
			return st.row()
		})
		broken = err != nil && caller.Err() == nil && conn.Conn().IsClosed()
	}
	if err == nil {
		s.answers.Add(1)
	} else if errors.Is(context.Cause(ctx), errSilent) || pgconn.Timeout(err) && caller.Err() == nil {
		err = errSilent
	}
	return count, broken, err
}

func (s *Store) query(ctx context.Context, st statement) error {
	_, _, err := s.run(ctx, st)
	return err
}

// explain keeps only the text of the cause: pgx's errors carry the settings, password included.
func (s *Store) explain(cause error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](cause); ok {
		return fmt.Errorf("PostgreSQL at %s refused: %s; check the URL and the database's log", s.address, refusal.Error())
	}
	return fmt.Errorf("PostgreSQL at %s is unreachable: %s; check that it is running, and try again", s.address, strings.Join(strings.Fields(cause.Error()), " "))
}
