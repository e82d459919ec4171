package skills

import (
	"fmt"
	"strings"
)

const (
	promptHeading = "# Skills\nA skill gives you instructions and tools. When one fits the task, call activate_skill first; it stays active.\n"
	programsNote  = "nothing here runs the programs that it needs: "
)

// Prompt lists the skills that a speaker may use, and then the documents of the
// active ones. The list shows no state, so an activation leaves its bytes alone.
func Prompt(listed, active []Skill) string {
	if len(listed) == 0 {
		return ""
	}
	var prompt strings.Builder
	prompt.WriteString(promptHeading)
	for _, skill := range listed {
		prompt.WriteString("- " + skill.ID + ": " + skill.Summary)
		if len(skill.programs) > 0 {
			prompt.WriteString(" (" + programsNote + strings.Join(skill.programs, ", ") + ")")
		}
		prompt.WriteByte('\n')
	}
	for _, skill := range active {
		fmt.Fprintf(&prompt, "\n<active_skill id=%q>\n", skill.ID)
		if skill.Origin == FromFolder {
			fmt.Fprintf(&prompt, "This skill's own files are under @skills/%s/, for the file tools to read.\n", skill.ID)
		}
		for _, note := range skill.Notes {
			fmt.Fprintf(&prompt, "Note: %s.\n", note)
		}
		fmt.Fprintf(&prompt, "%s\n</active_skill>\n", strings.TrimSpace(skill.Document))
	}
	return strings.TrimSpace(prompt.String())
}
