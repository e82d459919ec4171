package bots

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/storetest"
)

type describedRig struct {
	*rig
	traits Traits
}

func (d describedRig) Traits() Traits { return d.traits }

func TestButtonsAndMentionsFollowThePlatformsTraits(t *testing.T) {
	for _, has := range []bool{true, false} {
		t.Run(fmt.Sprint(has), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, storetest.Open(t))
			r.settings.Models = map[string]NamedModel{"small": {Who: []string{"everyone"}}}
			r.start(describedRig{r, Traits{NoButtons: !has, NoMentions: !has}})

			r.say("ann", "/model")
			list := r.expect("This chat uses")
			assert.Equal(t, has, len(list.Buttons) > 0)
			assert.Equal(t, !has, strings.Contains(list.text, "`/model NAME`"))

			r.say("ann", "hello @ann")
			assert.Equal(t, has, len(r.expect("hello").Mentions) > 0)
			assert.Equal(t, has, strings.Contains(r.lastRequest().System, "To notify someone"))
		})
	}
}
