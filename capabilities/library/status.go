package library

import (
	"context"
	"errors"
	"fmt"

	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// maxNamed is how many unread files doctor and the console name. `skillgate library status` names all.
const maxNamed = 20

// Status says how much of a library can be searched.
type Status struct {
	Name string `json:"name"`
	// Problem is why the folder cannot be read.
	Problem  string `json:"problem,omitempty"`
	Files    int    `json:"files"`
	Passages int    `json:"passages"`
	// Waiting counts the files that are still to be read, and Unembedded the passages that still lack a vector.
	Waiting    int      `json:"waiting"`
	Unembedded int      `json:"unembedded"`
	Unread     []Unread `json:"unread"`
}

// Unread is a file that could not be read, or only in part.
type Unread struct {
	Path    string `json:"path"`
	Problem string `json:"problem"`
}

// Statuses first reads what has changed in each library, unless another process is doing that. It embeds nothing.
func Statuses(ctx context.Context, c *config.Config, s *store.Store) ([]Status, error) {
	libraries, err := openLibraries(c, s, nil)
	statuses := make([]Status, len(libraries))
	for i := 0; err == nil && i < len(libraries); i++ {
		updateErr := libraries[i].update(ctx)
		if statuses[i], err = libraries[i].status(ctx); statuses[i].Problem == "" {
			err = errors.Join(err, updateErr)
		}
	}
	return statuses, err
}

// status compares the index with the folder, and changes nothing.
func (l *library) status(ctx context.Context) (Status, error) {
	status := Status{Name: l.name}
	onDisk, err := l.folder.list(ctx)
	if err != nil {
		status.Problem = err.Error()
	}
	indexed, err := l.index.files(ctx)
	if err != nil {
		return status, err
	}
	status.Files, status.Waiting = len(onDisk), len(l.changed(onDisk, indexed))
	q := l.index.Browse(ctx)
	status.Unread, err = store.Collect(q, func(u *Unread) []any { return []any{&u.Path, &u.Problem} },
		`SELECT path, problem FROM library_files WHERE library = $1 AND problem <> '' ORDER BY path`, l.name)
	if err == nil {
		err = q.Row(`SELECT COUNT(*) FROM library_passages WHERE library = $1`, l.name).Scan(&status.Passages)
	}
	if err == nil && l.embedder != nil {
		err = q.Row(`SELECT COUNT(*) FROM library_passages WHERE library = $1 AND `+lacksVector, l.name, l.embedder.Model).Scan(&status.Unembedded)
	}
	return status, err
}

var (
	libraryName      = phrase.Phrase{En: "library %s", Zh: "资料库 %s"}
	indexUnreadable  = phrase.Phrase{En: "its index cannot be read: %v", Zh: "无法读取索引：%v"}
	folderUnreadable = phrase.Phrase{En: "The folder of the library %s cannot be read", Zh: "无法读取资料库 %s 的文件夹"}
	checkStore       = phrase.Phrase{En: "Check the store.", Zh: "请检查数据库。"}
	checkDir         = phrase.Phrase{En: "Check library.%s.dir. It may not lie among the bot's own files or the chats'.", Zh: "请检查 library.%s.dir。它不能位于机器人自己的或会话的文件之中。"}
	filesAndPassages = phrase.Phrase{En: "%d file(s), %d passage(s)", Zh: "%d 个文件，%d 个段落"}
	noFiles          = phrase.Phrase{En: "its folder has no files", Zh: "文件夹中没有文件"}
	addFiles         = phrase.Phrase{En: "Put the documents into library.%s.dir.", Zh: "请把文档放入 library.%s.dir。"}
	stillToRead      = phrase.Phrase{En: "%d of %d file(s) are still to be read", Zh: "还有 %d 个文件待读取，共 %d 个"}
	whoReads         = phrase.Phrase{
		En: "`skillgate serve` reads them in the background, and `skillgate library status` at once.",
		Zh: "`skillgate serve` 会在后台读取，`skillgate library status` 会立即读取。",
	}
	notEmbedded    = phrase.Phrase{En: "%d passage(s) were not embedded: %v", Zh: "%d 个段落未能向量化：%v"}
	wordsGoOn      = phrase.Phrase{En: "Search by words goes on, and embedding is tried again.", Zh: "关键词搜索照常进行，向量化会自动重试。"}
	stillToEmbed   = phrase.Phrase{En: ", of which %d are still to be embedded", Zh: "，其中 %d 个待向量化"}
	fileUnread     = phrase.Phrase{En: "%q: %s", Zh: "%q 未能完整读取：%s"}
	moreUnread     = phrase.Phrase{En: "%d more file(s) could not be read", Zh: "另有 %d 个文件无法读取"}
	statusNamesAll = phrase.Phrase{En: "`skillgate library status` names them all.", Zh: "`skillgate library status` 会全部列出。"}
)

func (l *library) findings(ctx context.Context, language string) []check.Finding {
	name := libraryName.In(language, l.name)
	status, err := l.status(ctx)
	if err != nil {
		return []check.Finding{check.Fail(name, indexUnreadable.In(language, err), checkStore.In(language))}
	} else if status.Problem != "" {
		return []check.Finding{check.Fail(name, status.Problem, checkDir.In(language, l.name))}
	}
	findings := []check.Finding{check.Pass(name, filesAndPassages.In(language, status.Files, status.Passages))}
	switch failure := l.embedFailure.Load(); {
	case status.Files == 0:
		findings[0] = check.Warn(name, noFiles.In(language), addFiles.In(language, l.name))
	case status.Waiting > 0:
		findings[0] = check.Warn(name, stillToRead.In(language, status.Waiting, status.Files), whoReads.In(language))
	case status.Unembedded > 0 && failure != nil && *failure != nil:
		findings = append(findings, check.Warn(name, notEmbedded.In(language, status.Unembedded, *failure), wordsGoOn.In(language)))
	case status.Unembedded > 0:
		findings[0].Detail += stillToEmbed.In(language, status.Unembedded)
	}
	for _, file := range status.Unread[:min(len(status.Unread), maxNamed)] {
		findings = append(findings, check.Warn(name, fileUnread.In(language, file.Path, file.Problem), ""))
	}
	if more := len(status.Unread) - maxNamed; more > 0 {
		findings = append(findings, check.Warn(name, moreUnread.In(language, more), statusNamesAll.In(language)))
	}
	return findings
}

// checkLibraries is doctor's part. It contacts a store only if that is PostgreSQL.
func checkLibraries(ctx context.Context, setup feature.Setup) (findings []check.Finding, probes []check.Probe) {
	c := setup.Config
	if c.Embeddings.Model != "" {
		probes = append(probes, check.Probe{Name: "embeddings", Run: func(ctx context.Context, name string) []check.Finding { return checkEmbeddings(ctx, c, name) }})
	}
	examine := func(ctx context.Context, _ string) []check.Finding {
		s, err := ops.OpenStore(ctx, c)
		if err != nil {
			return nil // the check of the store says why
		}
		defer s.Close()
		libraries, _ := openLibraries(c, s, nil) // the check of the tools says why not
		return (&shelf{libraries: libraries}).health(ctx, "en")
	}
	switch {
	case len(c.Library) == 0 || setup.Groups == nil:
	case c.Store.PostgresURL == "":
		findings = examine(ctx, "")
	default:
		probes = append(probes, check.Probe{Name: "libraries", Run: examine})
	}
	return findings, probes
}

func checkEmbeddings(ctx context.Context, c *config.Config, name string) []check.Finding {
	var dimensions int
	embedder, err := search.NewEmbedder(c, nil)
	if err == nil {
		dimensions, err = embedder.Probe(ctx)
	}
	if err != nil {
		return []check.Finding{check.Fail(name, err.Error(), "Check embeddings.model, and that its provider has /embeddings. Until then, searches go by words only.")}
	}
	return []check.Finding{check.Pass(name, fmt.Sprintf("%s gives %d dimensions", c.Embeddings.Model, dimensions))}
}
