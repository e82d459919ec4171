// Package storetest opens real, empty stores for tests.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

// PostgresVariable names the URL of a server on which tests may create databases.
const PostgresVariable = "SKILLGATE_TEST_POSTGRES"

// Data is given to every store that is opened here. The TestMain of tests that export or erase sets it.
var Data []store.Data

// Open returns a SQLite store that is closed with the test.
func Open(t testing.TB) *store.Store {
	return OpenAt(t, store.Options{Dir: Dir(t)})
}

// Dir returns a folder with an empty SQLite store. It is a copy, since migrating takes longer than most tests.
func Dir(t testing.TB) string {
	t.Helper()
	content, err := migratedFile()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, sqliteFile), content, 0o600))
	return dir
}

const sqliteFile = "skillgate.db"

var migratedFile = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "skillgate-store")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s, err := store.Open(context.Background(), store.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, sqliteFile))
})

// OpenAt opens a store that is closed with the test. Opening one twice stands for two processes.
func OpenAt(t testing.TB, options store.Options) *store.Store {
	t.Helper()
	options.Data = append(options.Data, Data...)
	s, err := store.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// Each runs a test on both databases.
func Each(t *testing.T, test func(t *testing.T, s *store.Store)) {
	t.Run("sqlite", func(t *testing.T) { test(t, Open(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, OpenAt(t, store.Options{PostgresURL: PostgresURL(t)})) })
}

// EachPlace runs a test with an empty place for a store, of each kind.
func EachPlace(t *testing.T, test func(t *testing.T, options store.Options)) {
	t.Run("sqlite", func(t *testing.T) { test(t, store.Options{Dir: t.TempDir()}) })
	t.Run("postgres", func(t *testing.T) { test(t, store.Options{PostgresURL: PostgresURL(t)}) })
}

// PostgresURL creates a database that is dropped with the test, or skips the test.
func PostgresURL(t testing.TB) string {
	t.Helper()
	server := os.Getenv(PostgresVariable)
	if server == "" {
		t.Skip("no PostgreSQL server: set " + PostgresVariable + " to the URL of one")
	}
	address, err := url.Parse(server)
	require.NoError(t, err)
	name := "skillgate_test_" + strings.ToLower(rand.Text())
	Exec(t, server, `CREATE DATABASE `+name)
	t.Cleanup(func() { Exec(t, server, `DROP DATABASE `+name+` WITH (FORCE)`) })
	address.Path = "/" + name
	return address.String()
}

// Exec runs a statement on a PostgreSQL server, behind the store's back.
func Exec(t testing.TB, url, statement string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	require.NoError(t, err)
}

// Meter counts what a feature spends, and has no caps.
type Meter struct{ Store *store.Store }

// Check allows everything.
func (Meter) Check(context.Context, agent.Caller) error { return nil }

// Spend counts a reply's tokens.
func (m Meter) Spend(ctx context.Context, caller agent.Caller, reply agent.Reply) error {
	return m.Store.Spend(ctx, caller, reply.Usage)
}
