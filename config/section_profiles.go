package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// DefaultModel is the word with which a chat goes back to the model that it has without a choice.
const DefaultModel = "default"

// maxModelName leaves room for "/model " in a button's 64 bytes.
const maxModelName = 48

// Model is one entry of the models section. Load has applied inheritance from llm.
type Model struct {
	Provider
	Who           []string   `key:"who" rule:"who" is:"filled" doc:"Who may choose it with /model: everyone, admins or user ids, alone or in a list. Left out: admins."`
	ContextTokens int        `key:"context_tokens" min:"1000" doc:"The model's context window. Left out: llm.context_tokens."`
	Vision        *bool      `key:"vision" doc:"Show photos to the model. Left out: llm.vision."`
	Fallbacks     []Provider `key:"fallbacks" doc:"Providers to try, in order, when this one fails; [] is none. Left out: none for a model with a base_url of its own, and else llm.fallbacks."`
	AlsoUses      []string   `key:"also_uses" enum:"summary|transcription|images|embeddings" doc:"Providers at other addresses that may get the chats of a model with a base_url of its own."`

	// ownAddress is set if BaseURL was written, and not inherited.
	ownAddress bool
}

// The words of Model.AlsoUses.
const (
	UseSummary       = "summary"
	UseTranscription = "transcription"
	UseImages        = "images"
	UseEmbeddings    = "embeddings"
)

// HasOwnAddress reports whether base_url was written for the model, and not inherited.
func (m Model) HasOwnAddress() bool { return m.ownAddress }

// MaySend reports whether the model's chats may go to an endpoint for one of the uses above.
func (m Model) MaySend(use string, to Endpoint) bool {
	return !m.ownAddress || slices.Contains(m.AlsoUses, use) || strings.TrimRight(to.BaseURL, "/") == strings.TrimRight(m.BaseURL, "/")
}

// FallbacksOf returns who answers when a named model fails.
func (c *Config) FallbacksOf(m Model) []Provider {
	if m.Fallbacks == nil && !m.ownAddress {
		return c.LLM.Fallbacks
	}
	return m.Fallbacks
}

// Profile is one entry of the profiles section. A nil pointer is a key that was left out.
type Profile struct {
	Sessions     []string  `key:"sessions" rule:"glob" is:"filled" doc:"Globs of the sessions that have this profile, such as \"tg::-100123\"."`
	Instructions *string   `key:"instructions" doc:"Persona and rules, in place of agent.instructions."`
	Model        string    `key:"model" rule:"name" doc:"A name from the models section, in place of llm."`
	Skills       *[]string `key:"skills" rule:"skill_glob" doc:"Ids or globs of the only skills that are listed or usable here; [] is none. Left out: all but skills.profile_only."`
	AlwaysActive []string  `key:"always_active" rule:"line" doc:"Skills that are active here, beside skills.always_active."`
	Timezone     string    `key:"timezone" rule:"timezone" doc:"IANA time zone of the model's clock and of new schedules. Left out: timezone."`
	Listen       bool      `key:"listen" default:"false" doc:"Follow a group's unaddressed talk, as after /listen on."`
}

// profileKeyPrefix starts a Profile's Key.
const profileKeyPrefix = "profile-"

// Key stands for the profile in the id of a chat for which an operator has chosen it: "web::operator::KEY".
// It comes from the first glob, so it stays when profiles are reordered.
func (p Profile) Key() string {
	return fmt.Sprintf("%s%.4x", profileKeyPrefix, sha256.Sum256([]byte(cmp.Or(p.Sessions...))))
}

// Covers reports whether a session has chosen the profile, or has chosen none and is matched by one of its globs.
func (p Profile) Covers(session string) bool {
	if _, key, chosen := strings.Cut(session, "::"+profileKeyPrefix); chosen && strings.HasPrefix(session, "web::") {
		return profileKeyPrefix+key == p.Key()
	}
	return matchesAny(p.Sessions, session)
}

// Location returns the zone that Timezone names, or nil if it was left out.
func (p Profile) Location() *time.Location {
	if p.Timezone == "" {
		return nil
	}
	zone, _ := time.LoadLocation(p.Timezone) // Load has checked the name.
	return zone
}

// HasSkill reports whether a skill exists under a profile. The zero Profile stands for sessions that have none.
func (c *Config) HasSkill(p Profile, id string) bool {
	if p.Skills != nil && !matchesAny(*p.Skills, id) {
		return false
	}
	if !matchesAny(c.Skills.ProfileOnly, id) || slices.Contains(p.AlwaysActive, id) {
		return true
	}
	// A lone star names no skill, or ["*", "sales-*"] would open every other profile's too.
	return p.Skills != nil && slices.ContainsFunc(*p.Skills, func(glob string) bool { return glob != "*" && matches(glob, id) })
}

func matchesAny(globs []string, text string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, text) })
}

func matches(glob, text string) bool {
	matched, _ := path.Match(glob, text) // Load has checked the glob.
	return matched || glob == text || glob == "*"
}

// deriveModels fills in what the named models take from llm.
func (c *Config) deriveModels() {
	for name, m := range c.Models {
		m.ownAddress = m.BaseURL != ""
		m.inherit(c.LLM.Endpoint)
		m.ContextTokens, m.Vision = cmp.Or(m.ContextTokens, c.LLM.ContextTokens), cmp.Or(m.Vision, new(c.LLM.Vision))
		for i := range m.Fallbacks {
			m.Fallbacks[i].inherit(m.Endpoint)
		}
		if len(m.Who) == 0 {
			m.Who = []string{"admins"}
		}
		c.Models[name] = m
	}
}

// ChatModel is a provider, and the key under which it is set.
type ChatModel struct {
	Key string
	Provider
}

// NamedProviders lists the providers of the models section, each model before its own fallbacks.
func (c *Config) NamedProviders() (all []ChatModel) {
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		all = append(all, ChatModel{"models." + name, c.Models[name].Provider})
		for i, fallback := range c.Models[name].Fallbacks {
			all = append(all, ChatModel{fmt.Sprintf("models.%s.fallbacks[%d]", name, i), fallback})
		}
	}
	return all
}

func (c *Config) checkProfiles(f *findings) {
	for _, p := range c.NamedProviders() {
		f.add(p.Model == "", p.Key, "needs a model")
	}
	names := slices.Sorted(maps.Keys(c.Models))
	for i, name := range names {
		key, m := "models."+name, c.Models[name]
		f.add(strings.EqualFold(name, DefaultModel), key, "needs another name: /model default goes back to a chat's usual model")
		f.add(len(name) > maxModelName, key, fmt.Sprintf("needs a name of at most %d characters", maxModelName))
		f.add(slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }), key, "differs from another name only in its capitals")
		f.add(m.MaxOutputTokens >= m.ContextTokens, key+".max_output_tokens", "must be less than context_tokens")
	}
	for i, p := range c.Profiles {
		key := fmt.Sprintf("profiles[%d]", i)
		f.add(len(p.Sessions) == 0, key, `needs sessions, such as ["tg::-100123"]`)
		if p.Model != "" && !slices.Contains(names, p.Model) {
			advice := "add it under models"
			if len(names) > 0 {
				advice = suggest(p.Model, names)
			}
			f.add(true, key+".model", "is not a name from the models section; "+advice)
		}
		for _, id := range p.AlwaysActive {
			f.add(!c.HasSkill(p, id), key+".always_active", id+" is not among the profile's skills")
		}
	}
}

// SkillWarnings names the skills in profiles and skills.profile_only that match none of ids.
// A misspelt one in profile_only would leave the real skill open to every chat.
func (c *Config) SkillWarnings(ids []string) []string {
	f := findings{source: c.Source}
	check := func(key string, globs []string) {
		for _, glob := range globs {
			f.add(!slices.ContainsFunc(ids, func(id string) bool { return matches(glob, id) }), key, "there is no skill "+glob)
		}
	}
	check("skills.profile_only", c.Skills.ProfileOnly)
	for i, p := range c.Profiles {
		if p.Skills != nil {
			check(fmt.Sprintf("profiles[%d].skills", i), *p.Skills)
		}
		check(fmt.Sprintf("profiles[%d].always_active", i), p.AlwaysActive)
	}
	return f.lines
}
