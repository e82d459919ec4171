package lua

// The parent and a script's process exchange gob values, which carry any bytes.
// The parent writes a program to the child's standard input, and then a reply to
// each request. The child writes requests to requestsFD, and what the script
// prints to its standard output.

const (
	requestsFD = 3
	// maxTransferBytes limits one files.read or files.write, which the parent holds in memory.
	maxTransferBytes = 16 << 20
	// outOfMemory is on the child's standard error when it dies of its memory
	// cap, whether its watchdog or the Go runtime says so.
	outOfMemory = "out of memory"
)

// program is all that a child needs to know.
type program struct {
	Path        string
	Source      []byte
	ArgsJSON    []byte
	MemoryBytes int64
	Timezone    string
}

type operation int

const (
	opRead operation = iota + 1
	opWrite
	opList
	// opFinish has no reply. Its Data is the script's error, or empty.
	opFinish
)

type request struct {
	Op   operation
	Path string
	Data string
	// Offset and Count choose a part to read. Count 0 is all the rest.
	Offset, Count int64
}

type reply struct {
	Data  []byte
	Names []string
	Error string
}
