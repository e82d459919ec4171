package fake

import (
	"os"
	"path/filepath"
	"runtime"
)

// SharedData returns the path of an outside test file under ../shared/data,
// beside the checkout, and whether it is there.
func SharedData(name string) (string, bool) {
	_, thisFile, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "shared", "data", name)
	_, err := os.Stat(path)
	return path, err == nil
}
