package openai_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/config"
)

func TestEveryBlockInTheManualLoads(t *testing.T) {
	page, err := os.ReadFile("../../docs/providers.md")
	require.NoError(t, err)
	for _, name := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllSubmatch(page, -1) {
		t.Setenv(string(name[1]), "key")
	}
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	require.GreaterOrEqual(t, len(blocks), 12)
	file := filepath.Join(t.TempDir(), "skillgate.yaml")
	for _, block := range blocks {
		require.NoError(t, os.WriteFile(file, block[1], 0o600))
		_, err := config.Load(file)
		require.NoError(t, err, "%s", block[1])
	}
}
