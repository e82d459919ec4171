package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

// A released migration is never edited: a change is a new file.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrate brings the schema up to date. The caller keeps other processes out.
// idColumn is the dialect's rising primary key, which never reuses a number.
func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, idColumn string) error {
	files, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return err
	}
	var migrations []*goose.Migration
	for _, file := range files {
		version, err := goose.NumericComponent(file.Name())
		if err != nil {
			return err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, t *sql.Tx) error {
			script, err := migrationFiles.ReadFile("migrations/" + file.Name())
			if err == nil {
				_, err = t.ExecContext(ctx, strings.ReplaceAll(string(script), "{{id}}", idColumn))
			}
			return err
		}}
		migrations = append(migrations, goose.NewGoMigration(version, up, nil))
	}
	provider, err := goose.NewProvider(dialect, db, nil,
		goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Skillgate wrote it (format %d; this version reads up to %d): upgrade Skillgate, or restore a backup", stored, known)
	}
	if stored < known {
		_, err = provider.Up(ctx)
	}
	return err
}
