package ops

import (
	"context"
	"fmt"
	"strings"

	"skillgate/config"
	"skillgate/internal/ops/check"
)

func storeCheck(c *config.Config) func(context.Context, string) []check.Finding {
	kind, advice := "SQLite in "+StoreDir(c), "Check that this user may write there and that the disk has room; restore a damaged file from a backup."
	if c.Store.PostgresURL != "" {
		kind, advice = "PostgreSQL", "Check store.postgres_url, that the server is up, and that its user may create tables."
	}
	return func(ctx context.Context, name string) []check.Finding {
		opened, err := OpenStore(ctx, c)
		if err != nil {
			return []check.Finding{check.Fail(name, err.Error(), advice)}
		}
		defer opened.Close()
		backlog, err := opened.Backlog(ctx)
		if err != nil {
			return []check.Finding{check.Fail(name, err.Error(), advice)}
		}
		finding := check.Pass(name, kind)
		if backlog.Undelivered > 0 {
			finding = check.Warn(name, fmt.Sprintf("%s; messages that could not be delivered: %d", kind, backlog.Undelivered), "See why with `skillgate outbox list`.")
		}
		return append([]check.Finding{finding}, Operator{Config: c, Store: opened}.checkSharedFolders(ctx)...)
	}
}

// checkSharedFolders says whether serve would accept the folders. It marks none.
func (o Operator) checkSharedFolders(ctx context.Context) (findings []check.Finding) {
	const name = "shared folders"
	if !o.Store.Shared() {
		return nil
	}
	folders, err := o.examineFolders(ctx)
	if err != nil {
		return []check.Finding{check.Fail(name, err.Error(), "Check that this user may read the folder.")}
	}
	var shared []string
	for _, folder := range folders {
		switch {
		case folder.refusal != nil:
			findings = append(findings, check.Fail(name, folder.refusal.problem(), foldersAdvice))
		case folder.state == folderShared:
			shared = append(shared, folder.key)
		case folder.state == folderUnmarked:
			findings = append(findings, check.Skip(name, folder.key+" has no mark yet; the first node that can write there leaves one"))
		default:
			findings = append(findings, check.Warn(name, folder.key+" ("+folder.dir+") is not the folder that was marked, and the next start takes it for a move",
				"If this is a further node, mount the others' volume instead."))
		}
	}
	if len(shared) > 0 {
		findings = append(findings, check.Pass(name, "these bear this store's marks: "+strings.Join(shared, ", ")))
	}
	return findings
}
