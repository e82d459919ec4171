package agent

// Quotes says which of a chat's stored data a tool's result may repeat, so that
// erasing that data reaches the result too. It is a stored format.
type Quotes string

// What a result may quote. A result that a release stored before tools declared this has none of these.
const (
	QuotesNothing Quotes = "nothing"
	QuotesHistory Quotes = "history"
	// QuotesSavedTexts is for a tool that stores or lists texts which people have had the bot keep.
	QuotesSavedTexts Quotes = "saved_texts"
	QuotesJobs       Quotes = "jobs"
	// QuotesNamedFiles is for a tool that reads only the files in its argument "path" or "paths".
	QuotesNamedFiles Quotes = "named_files"
	QuotesAnyFile    Quotes = "any_file"
)
