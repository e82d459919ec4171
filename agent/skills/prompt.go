package skills

import (
	"fmt"
	"slices"
	"strings"
)

const (
	promptHeading = "# Skills\nA skill gives you instructions and tools. When one fits the task, call activate_skill, also again if it has closed for lack of use.\n"
	programsNote  = "nothing here runs the programs that it needs: "
	missingNote   = "some programs that it needs are not installed: "
	unrunAdvice   = "Where a skill's programs cannot run, prefer another skill that does the job.\n"
)

// Prompt lists the skills that a speaker may use, and then the documents of the
// active ones. The list shows no state, so an activation leaves its bytes alone.
func Prompt(listed, active []Skill, listBudget int) string {
	if len(listed) == 0 {
		return ""
	}
	var prompt strings.Builder
	prompt.WriteString(promptHeading)
	writeList(&prompt, listed, listBudget)
	if slices.ContainsFunc(listed, func(s Skill) bool { return s.unrunNote() != "" }) {
		prompt.WriteString(unrunAdvice)
	}
	for _, skill := range active {
		prompt.WriteString("\n" + skill.Section() + "\n")
	}
	return strings.TrimSpace(prompt.String())
}

// Section is what the prompt holds for the skill while it is active.
func (s Skill) Section() string {
	var section strings.Builder
	fmt.Fprintf(&section, "<active_skill id=%q>\n", s.ID)
	if s.hasFiles {
		fmt.Fprintf(&section, "This skill's own files are under @skills/%s/, for the file tools to read.\n", s.Folder())
	}
	if s.Origin == FromFolder && s.opensShell() {
		fmt.Fprintln(&section, strings.ReplaceAll(s.shell.Guide, "{skill}", s.ID))
	}
	for _, note := range s.Notes {
		fmt.Fprintf(&section, "Note: %s.\n", note)
	}
	fmt.Fprintf(&section, "%s\n</active_skill>", strings.TrimSpace(s.Document))
	return section.String()
}
