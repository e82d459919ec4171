package sandbox

import (
	"fmt"
	"os"
)

// CheckRoom refuses new files that would not all fit, before the first is written. It reserves nothing.
func (r *Root) CheckRoom(sizes []int64) error {
	ledger, unlock := r.lockLedger()
	defer unlock()
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return scrub(err)
	}
	defer root.Close()
	if r.count(root, ledger); ledger.entries+len(sizes) > maxEntries {
		return errTooMany
	}
	limits, total := r.box.options, int64(0)
	for _, size := range sizes {
		if total += size; limits.MaxFileBytes > 0 && size > limits.MaxFileBytes {
			return fmt.Errorf("%w: one file may hold %d bytes, and one of these has %d", ErrTooLarge, limits.MaxFileBytes, size)
		}
	}
	if left := max(limits.MaxSessionBytes-ledger.bytes, 0); limits.MaxSessionBytes > 0 && total > left {
		return fmt.Errorf("%w: these files hold %d bytes, and this session has room for %d; %s", ErrTooLarge, total, left, howToFree)
	}
	return nil
}
