package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// askLibrary is optional, so a script that does not mention it gets no library.
func (s *wizard) askLibrary(ctx context.Context) error {
	if err := s.ask(ctx, &s.Library, question{text: "A folder of documents to answer from, or none", flag: "library", suggested: noAnswer, optional: true}); err != nil {
		return err
	}
	if s.Library == "" || strings.EqualFold(s.Library, noAnswer) {
		s.Library = ""
		return nil
	}
	dir, err := filepath.Abs(s.Library) // the config's own paths start at its folder
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder", s.Library)
	}
	s.Library = dir
	return s.ask(ctx, &s.LibraryAbout, question{text: "What they are about", flag: "library-about", suggested: "the team's documents", optional: true})
}

func (s *wizard) libraryLines() []string {
	return []string{"docs:   # open to everyone who is admitted", "  dir: " + yamlText(s.Library), "  description: " + yamlText(s.LibraryAbout)}
}
