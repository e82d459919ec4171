// Package receipt tells a chat of a lasting change that the model made after outside text, with a button that takes it back.
package receipt

import (
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// Lifetime is how long a removal can be taken back.
const Lifetime = 7 * 24 * time.Hour

var takeBackLabel = phrase.Phrase{En: "Take back", Zh: "撤销"}

// For returns the receipt if the caller's change needs one. It belongs to no turn, so /stop does not drop it.
// sentence is the Markdown above text, which is shown literally. takeBack is the button's command, which the id follows.
func For(caller agent.Caller, sentence func(id int64) string, text, takeBack string) []store.Notice {
	if !caller.Outside {
		return nil
	}
	return []store.Notice{func(id int64) store.Outgoing {
		return store.Outgoing{
			Session: caller.ChatSession(), Markdown: sentence(id) + "\n" + phrase.Block(phrase.Visible(text)),
			Buttons: []store.Button{{Label: takeBackLabel.In(caller.Speaker.Language), Command: fmt.Sprint(takeBack, " ", id)}},
			Origin:  store.Origin{Speaker: caller.Speaker.ID, Language: caller.Speaker.Language},
		}
	}}
}
