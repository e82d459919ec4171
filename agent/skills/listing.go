package skills

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"

	"skillgate/internal/text/plaintext"
)

// Searcher is the tool that finds what a list over its budget leaves out.
const Searcher = "search_skills"

const (
	// maxListedBytes is the budget of the prompt's list. A small window gives it an eighth of itself.
	maxListedBytes = 12 << 10
	minListedBytes = 2 << 10
	// minSummaryBytes is how far summaries are shortened before skills are left out.
	minSummaryBytes = 100
)

// ListBudget returns the bytes that the list of skills may take in a window. Zero is a window that is not known.
func ListBudget(windowBytes int) int {
	return min(maxListedBytes, max(minListedBytes, cmp.Or(windowBytes/8, maxListedBytes)))
}

// Description is what the list says of the skill when there is room.
func (s Skill) Description() string {
	if note := s.unrunNote(); note != "" {
		return s.Summary + " (" + note + ")"
	}
	return s.Summary
}

func (s Skill) line(limit int) string {
	description := s.Description()
	if len(description) > limit {
		description = plaintext.CutBytes(description, limit-len("…")) + "…"
	}
	return "- " + s.ID + ": " + description + "\n"
}

// listBytes is the most that the list takes when each description may have limit bytes.
func listBytes(listed []Skill, limit int) (size int) {
	for _, skill := range listed {
		size += len("- : \n") + len(skill.ID) + min(len(skill.Description()), limit)
	}
	return size
}

// Fits reports whether the list holds every skill's whole summary.
func Fits(listed []Skill, budget int) bool { return listBytes(listed, math.MaxInt) <= budget }

// writeList shortens the longest summaries to fit the budget, and then leaves skills out. The built-in ones go last.
func writeList(prompt *strings.Builder, listed []Skill, budget int) {
	if Fits(listed, budget) {
		for _, skill := range listed {
			prompt.WriteString(skill.line(math.MaxInt))
		}
		return
	}
	limit := minSummaryBytes + sort.Search(budget, func(more int) bool { return listBytes(listed, minSummaryBytes+more+1) > budget })
	left := 0
	for _, builtIn := range []bool{true, false} {
		for _, skill := range listed {
			if (skill.Origin == BuiltIn) != builtIn {
				continue
			}
			if left == 0 {
				line := skill.line(limit)
				if budget -= len(line); budget >= 0 {
					prompt.WriteString(line)
					continue
				}
			}
			left++
		}
	}
	if left == 0 {
		fmt.Fprintf(prompt, "Some summaries are cut short. %s searches them in full.\n", Searcher)
	} else {
		fmt.Fprintf(prompt, "%d more skills are not listed. Before you do a task without a skill, look for one with %s.\n", left, Searcher)
	}
}

// Search returns the skills that have some of a query's words in their id or summary. Rare words, and those in the id, count most.
func Search(listed []Skill, query string) []Skill {
	ids, summaries := make([]string, len(listed)), make([]string, len(listed))
	for i, skill := range listed {
		ids[i], summaries[i] = strings.ToLower(skill.ID), strings.ToLower(skill.Summary)
	}
	scores := map[string]float64{}
	for _, term := range searchTerms(query) {
		var having []int
		for i := range listed {
			if strings.Contains(ids[i], term) || strings.Contains(summaries[i], term) {
				having = append(having, i)
			}
		}
		for _, i := range having {
			weight := math.Log(1 + float64(len(listed))/float64(len(having)))
			if strings.Contains(ids[i], term) {
				weight *= 2
			}
			scores[listed[i].ID] += weight
		}
	}
	found := slices.DeleteFunc(slices.Clone(listed), func(skill Skill) bool { return scores[skill.ID] == 0 })
	for i, id := range ids {
		if id == strings.ToLower(strings.TrimSpace(query)) {
			scores[listed[i].ID] = math.MaxFloat64
		}
	}
	slices.SortStableFunc(found, func(a, b Skill) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	return found
}

// searchTerms are a query's words without a plural's s. Chinese has no spaces, so each two of its characters are a term.
func searchTerms(query string) (terms []string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		terms = appendNew(terms, word)
		for i, runes := 0, []rune(word); i+1 < len(runes); i++ {
			if unicode.Is(unicode.Han, runes[i]) && unicode.Is(unicode.Han, runes[i+1]) {
				terms = appendNew(terms, string(runes[i:i+2]))
			}
		}
	}
	return terms
}
