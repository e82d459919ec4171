package child

import "encoding/gob"

// The processes exchange gob values. The parent writes a header and the request
// to the child's standard input, and then an answer to each question. The child
// writes messages to messagesFD, and its Output to its standard output.
const (
	messagesFD = 3 + iota
	inputFD
	firstFileFD
)

// outOfMemory is on the child's standard error when it dies of its memory cap,
// whether its watchdog or the Go runtime says so.
const outOfMemory = "out of memory"

type header struct {
	MemoryBytes int64
	Files       int
}

type messageKind int

const (
	// A question or a result follows its message as a value of its own.
	kindQuestion messageKind = iota + 1
	kindResult
	kindFailure
)

type message struct {
	Kind    messageKind
	Failure string
}

// Answerer reads one question of a child and gives the answer. Answering makes one.
type Answerer func(*gob.Decoder) (any, error)

// Answering makes an Answerer for a job that calls Ask with the same types.
func Answering[Question, Answer any](answer func(Question) Answer) Answerer {
	return func(from *gob.Decoder) (any, error) {
		var question Question
		if err := from.Decode(&question); err != nil {
			return nil, err
		}
		return answer(question), nil
	}
}
