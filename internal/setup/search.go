package setup

import (
	"context"
	"errors"
	"strings"
)

// askSearch is optional, so a script that does not mention it gets no search.
func (s *wizard) askSearch(ctx context.Context) error {
	const choices = "searxng, brave, tavily, bocha or none"
	if err := s.ask(ctx, &s.Search, question{text: "Web search (" + choices + ")", flag: "search", suggested: noAnswer, optional: true}); err != nil {
		return err
	}
	switch s.Search = strings.ToLower(s.Search); s.Search {
	case "", noAnswer:
		if s.Search = ""; s.SearchKey+s.SearchURL != "" {
			return errors.New("--search-key and --search-url go with --search")
		}
		return nil
	case "searxng":
		return s.ask(ctx, &s.SearchURL, question{text: "Its address, such as http://localhost:8888", flag: "search-url"})
	case "brave", "tavily", "bocha":
		return s.ask(ctx, &s.SearchKey, question{text: "Its API key", flag: "search-key", variable: s.searchVariable(), secret: true})
	}
	return errors.New("the search service must be " + choices)
}

func (s *wizard) searchVariable() string { return strings.ToUpper(s.Search) + "_API_KEY" }

func (s *wizard) searchLines() []string {
	lines := []string{"search:", "  provider: " + s.Search}
	if s.SearchKey != "" {
		lines = append(lines, "  api_key: ${"+s.searchVariable()+"}")
	}
	if s.SearchURL != "" {
		lines = append(lines, "  base_url: "+yamlText(s.SearchURL))
	}
	return lines
}
