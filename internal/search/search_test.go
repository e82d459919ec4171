package search_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/search"
	"skillgate/internal/testkit/seeded"
)

func TestAQuestionFindsTheBestFirst(t *testing.T) {
	texts := []string{
		"The limit of the card is low.", "Our hotel limit is 180 a night.", "What is it that we do?", "预算的审批由王芳负责", "我们算了吧",
		"INV-2024-0017 is paid", "INV-2024-0018 has 0017 items", "limit hotel", "Ask IT for a laptop", "Anne came", "Ann, Ann and Ann", "我的猫叫小白",
	}
	for question, want := range map[string][]int{
		"What is our hotel limit?": {7, 1, 0},
		"hotel limit":              {1, 7, 0},
		`"hotel limit"`:            {1},
		`“limit hotel” card`:       {7},
		"预算审批":                     {3},
		"INV-2024-0017":            {5},
		"who has INV-2024-0017?":   {5, 6},
		"Anne":                     {9, 10},
		"IT laptops":               {8, 2},
		"那只猫是什么名字":                 {11},
		"porto":                    nil,
	} {
		scan := search.NewScan[int](search.Parse(question))
		for i, text := range texts {
			scan.Add("", text, i)
		}
		var got []int
		for _, hit := range scan.Best() {
			got = append(got, hit.Item)
		}
		assert.Equal(t, want, got, question)
	}
}

func TestAScanKeepsItsBestAmongMany(t *testing.T) {
	scan := search.NewScan[int](search.Parse("red zebra"))
	scan.Add("Zebras", "red", -1)
	for i := range 5000 {
		scan.Add("", "red", i)
	}
	assert.Equal(t, -1, scan.Best()[0].Item)
	assert.Less(t, len(scan.Best()), 2000)
}

func TestAPassageKnowsItsPlace(t *testing.T) {
	rows := strings.Repeat("| Oslo | 210 |\n", 150)
	passages := search.Split("[Page 1]\n\n# Travel\r\n\r\n## Lodging\nAt most 180.\n```\n# no heading\n```\n[Page 2]\n\nMore.\n\n## Rates\n\n| City | Rate |\n" + rows + "\n[Slide 3] (hidden)\n\nEnd")
	var places []search.Place
	for _, p := range passages {
		places = append(places, p.Place)
	}
	assert.Equal(t, []search.Place{
		{Page: 1, Heading: "Travel > Lodging"}, {Page: 2, Heading: "Travel > Lodging"}, {Page: 2, Heading: "Travel > Rates"},
		{Page: 2, Heading: "Travel > Rates", Columns: "| City | Rate |"}, {Page: 2, Slide: 3},
	}, places)
}

func TestPassagesAreTheTextAgainAndExcerptsArePartOfIt(t *testing.T) {
	pieces := []string{"\n", "\n\n", "\r\n", "# h\n", "#\n", "[Page 2]\n", "```\n", "| a |\n", "word ", "字", strings.Repeat("长", 700), strings.Repeat("x", 900), strings.Repeat(" \n", 900)}
	seeded.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 25).Draw(t, "pieces"), "")
		joined := ""
		for _, p := range search.Split(text) {
			require.Equal(t, 1+strings.Count(joined, "\n"), p.Line)
			require.True(t, utf8.ValidString(p.Text) && len(p.Text) <= 1700, "%d bytes", len(p.Text))
			joined += p.Text
		}
		require.Equal(t, text, joined)
		excerpt := strings.Trim(search.Parse("word").Excerpt(text, 80), "…")
		require.Contains(t, text, excerpt)
		require.LessOrEqual(t, utf8.RuneCountInString(excerpt), 80)
	})
}

func TestARowFarDownATableComesWithItsHeader(t *testing.T) {
	const letters = "[Sheet: 2025]\n\nold\n\n[Sheet: 2026]\n\n|  | A | B | C |\n| --- | --- | --- | --- |\n"
	sheet := func(first int) (rows string) {
		for number := first; number < first+150; number++ {
			rows += fmt.Sprintf("| %d | Oslo | 210 | 40 |\n", number)
		}
		return rows
	}
	last := func(passages []search.Passage) search.Place { return passages[len(passages)-1].Place }
	for text, want := range map[string]string{
		"| 1 | Rates | | |\n| 3 | City | Hotel | Meals |\n" + sheet(4):                     "| 3 | City | Hotel | Meals |",
		"| 1 | City | Limit | |\n| 2 | Name | Hotel | Meals |\n" + sheet(3):                "| 1 | City | Limit | |\n| 2 | Name | Hotel | Meals |",
		"| 1 | a | b | c |\n" + sheet(2) + "| 154 | City | Meals | Hotel |\n" + sheet(155): "| 1 | a | b | c |\n| 154 | City | Meals | Hotel |",
		"| 1 | a | b | c |\n" + sheet(2) + sheet(160):                                      "| 1 | a | b | c |",
	} {
		assert.Equal(t, search.Place{Heading: "Sheet: 2026", Columns: want}, last(search.Split(letters+text)))
	}
	assert.Equal(t, "| No | City | Hotel | Meals |", last(search.Split("Rates:\n| No | City | Hotel | Meals |\n"+sheet(1))).Columns)
	assert.Equal(t, "Question,Answer", last(search.SplitRows("Question,Answer\n"+strings.Repeat("Why?,Because\nHow?,\nWhere?,Here\n", 200))).Columns)
	assert.Equal(t, "City;Hotel;Meals", last(search.SplitRows("Rates;;\r\n\r\nCity;Hotel;Meals\r\n"+strings.Repeat("Oslo;210,50;40\r\n", 300))).Columns)
}
