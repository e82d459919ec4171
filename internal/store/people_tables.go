package store

// personTables have rows that are wholly one person's, named in a column as "tg:42". ErasePerson deletes
// them, and treats the other tables one by one. A test fails for a table that it neither covers nor exempts.
var personTables = []struct{ table, column string }{
	{"accounts", "owner"},
	{"sign_ins", "person"},
	{"notes", "person"},
	{"model_choices", "chosen_by"},
	{"jobs", "person"},
	{"allowances", "person"},
	{"chat_members", "person"},
	{"console_passes", "person"},
}
