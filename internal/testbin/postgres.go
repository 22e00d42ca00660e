package testbin

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// NewPostgresStore is NewStore on an empty schema of the database in $TASKHELIX_TEST_POSTGRES.
// Without that variable it skips the test.
func NewPostgresStore(t testing.TB) *Store {
	t.Helper()
	database := os.Getenv("TASKHELIX_TEST_POSTGRES")
	if database == "" {
		t.Skip("needs TASKHELIX_TEST_POSTGRES, which .ci/postgres can give")
	}
	schema := "e2e_" + strings.ToLower(rand.Text())
	administer(t, database, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { administer(t, database, "DROP SCHEMA "+schema+" CASCADE") })
	store, separator := NewStore(t), "?"
	if strings.Contains(database, "?") {
		separator = "&"
	}
	store.Path = database + separator + "search_path=" + schema
	return store
}

// administer connects afresh, since a test may restart the database.
func administer(t testing.TB, database, statement string) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, database)
	if err == nil {
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
	}
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}
