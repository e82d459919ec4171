package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

type storeCommand struct {
	Backup storeBackupCommand `cmd:"" help:"Copy the SQLite store to a new file, also while serve runs."`
	Copy   storeCopyCommand   `cmd:"" help:"Copy the SQLite store into an empty PostgreSQL database."`
	Adopt  storeAdoptCommand  `cmd:"" help:"Make this machine's folders the ones that all nodes of a PostgreSQL store must share."`
}

type storeAdoptCommand struct{}

func (storeAdoptCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		adopted, err := operator.AdoptFolders(ctx)
		if len(adopted) > 0 {
			fmt.Printf("Adopted %s. Nodes with other folders stop, and files that are only there are no longer read or erased.\n", strings.Join(adopted, ", "))
		} else if err == nil {
			fmt.Println("These folders are the installation's already.")
		}
		return err
	})
}

type storeBackupCommand struct {
	File string `arg:"" help:"The file to create."`
}

func (c storeBackupCommand) Run(ctx context.Context, path configFlag) error {
	settings, err := path.load()
	if err != nil {
		return err
	}
	if settings.Store.PostgresURL != "" {
		return errors.New("the store is in PostgreSQL: back it up with pg_dump")
	}
	db, err := store.OpenExisting(ctx, ops.StoreDir(settings))
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Backup(ctx, c.File); err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	fmt.Printf("Wrote %s. It holds neither the sessions' files nor the skills.\n", c.File)
	if file := keyFileInUse(settings); file != "" {
		fmt.Printf("The connected accounts in it open only with %s: keep a copy of that, apart from the backup.\n", file)
	}
	return nil
}

type storeCopyCommand struct {
	To string `placeholder:"URL" help:"A postgres:// address (default: store.postgres_url)."`
	// Without this, the parser would quote a URL that lacks its --to, password and all.
	URL string `arg:"" optional:"" help:"The same as --to."`
}

func (c storeCopyCommand) Run(ctx context.Context, path configFlag) error {
	settings, err := path.load()
	if err != nil {
		return err
	}
	address := cmp.Or(c.To, c.URL, settings.Store.PostgresURL)
	if err := checkTarget(address); err != nil {
		return err
	}
	source, err := store.OpenExisting(ctx, ops.StoreDir(settings), app.StoredData()...)
	if err != nil {
		return err
	}
	defer source.Close()
	_, release, err := source.Own(ctx, ops.ServeLock)
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("skillgate serve is running on %s: stop it first, or the copy would miss what comes after", settings.DataDir)
	} else if err != nil {
		return err
	}
	defer release()
	target, err := store.Open(ctx, store.Options{PostgresURL: address})
	if err != nil {
		return err
	}
	defer target.Close()
	rows, err := source.CopyTo(ctx, target)
	if err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	fmt.Printf("Copied %d rows. Start serve with store.postgres_url set to that database.\n", rows)
	if file := keyFileInUse(settings); file != "" {
		fmt.Printf("Set accounts.key to the text of %s, or people must connect their accounts again.\n", file)
	}
	return nil
}

// keyFileInUse names the file under which the accounts are encrypted, or is empty.
func keyFileInUse(c *config.Config) string {
	file := ops.AccountsKeyFile(c)
	if _, err := os.Stat(file); err != nil || c.Accounts.Key != "" {
		return ""
	}
	return file
}

// checkTarget also refuses a URL that a sign in its password has cut in the wrong
// place: the pieces would show in a connection error, as the host or database.
func checkTarget(address string) error {
	if address == "" {
		return errors.New("nowhere to copy to: set store.postgres_url, or give --to URL")
	}
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") ||
		strings.Contains(parsed.EscapedPath()+parsed.RawQuery+parsed.EscapedFragment(), "@") {
		return errors.New("write the target like postgres://user:password@host/database, with any signs in the password percent-encoded")
	}
	return nil
}
