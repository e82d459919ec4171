package config

// Transcription is the transcription section. It is on when Model is set.
type Transcription struct {
	Endpoint
	Price *Price `key:"price" doc:"What a million tokens cost, in budget.currency. Left out, the cost is unknown unless the provider reports it."`
}

// Images is the images section. It is on when Model is set.
type Images struct {
	Endpoint
	Price     *Price `key:"price" doc:"What a million tokens cost, in budget.currency. Left out, the cost is unknown unless the provider reports it."`
	UserDaily int64  `key:"user_daily" default:"50" min:"0" doc:"Pictures a day for one person with their schedules, and for each hook; 0 is no cap."`
}
