//go:build !linux || race

package child

// limitMemory leaves the cap to the watchdog. macOS does not enforce resource
// limits on mapped memory, and the race detector maps several times the heap.
func limitMemory(uint64) error { return nil }
