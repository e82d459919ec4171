package history

import (
	"context"
	"errors"
	"sync/atomic"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/search"
	"skillgate/internal/store"
)

var data = store.Data{
	// Each database builds the search index in its own form.
	Tables: []store.Table{
		{Name: "history_entries", Large: true, Derived: true}, {Name: "listening", MarksChat: true},
		{Name: "history_vectors", Large: true}, {Name: "history_recalls"},
	},
	Readers:       readers,
	ExportSession: export,
	Shown:         markShown, Stopped: indexPassed, Cleared: markCleared, Rewritten: reindexMessage,
	Removed: func(t *store.Tx, session agent.SessionID, id store.EntryID) error {
		_, err := unindex(t, session, id)
		return err
	},
}

// export counts the embeddings, which hold nothing but the exported messages.
func export(q store.Queries, session agent.SessionID) (store.Sections, error) {
	var choice ListenChoice
	var title string
	var embedded int
	_, choiceErr := store.Found(q.Row(`SELECT choice, title FROM listening WHERE session = $1`, session).Scan(&choice, &title))
	embeddedErr := q.Row(`SELECT COUNT(*) FROM history_vectors WHERE session = $1`, session).Scan(&embedded)
	read, readErr := store.Column[agent.SessionID](q, `SELECT source FROM history_recalls WHERE session = $1 ORDER BY source`, session)
	sections := store.Sections{}
	if choice != "" {
		sections["listening"] = choice
	}
	if title != "" {
		sections["listening_title"] = title
	}
	if embedded > 0 {
		sections["embedded_messages"] = embedded
	}
	if len(read) > 0 {
		sections["groups_read"] = read
	}
	return sections, errors.Join(choiceErr, embeddedErr, readErr)
}

// Feature is the search of a chat's past, and listening to a group.
func Feature() feature.Feature {
	return feature.Feature{Name: "history", Data: data, Open: func(host *feature.Host) (feature.Parts, error) {
		saveFiles := func(ctx context.Context, caller agent.Caller, talk Entry) ([]string, []agent.Image, error) {
			runtime := host.Runtime()
			if runtime == nil {
				return nil, nil, errors.New("only the running bot can download from a chat")
			}
			return runtime.SaveFiles(ctx, caller, attachments.Owner{Talk: talk.ID.ID}, talk.Attachments)
		}
		var embedder atomic.Pointer[search.Embedder]
		groups := &hostGroups{Host: host}
		l := listener{Store{host.Store}}
		return feature.Parts{
			Background: l,
			Commands:   []bots.Command{{Name: "listen", Help: helpListen, Run: l.listenCommand}},
			Groups: []capabilities.Group{New(Options{
				Store: host.Store, Zone: host.Config.Location(), SaveFiles: saveFiles, Groups: groups, Embedder: embedder.Load, ModelOf: host.ModelOf,
			})},
			Configure: func(c *config.Config, _ []capabilities.Group) ([]capabilities.Group, error) {
				next, err := search.NewEmbedder(c, host.Meter)
				if !c.Embeddings.History {
					next = nil
				}
				embedder.Store(next)
				groups.config.Store(c)
				return nil, err
			},
		}, nil
	}}
}
