package links

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/publicsuffix"
)

func TestAToolThatMayRequestItsArgumentsIsPassedLooseAddressesToo(t *testing.T) {
	for value, hosts := range map[string][]string{
		"https:/other.example/data":    {"other.example"},
		`https:\\other.example/data`:   {"other.example"},
		"HTTP:other.example":           {"other.example"},
		"data@other.example/page":      {"other.example"},
		"data.other.co.za":             {"data.other.co.za"},
		"ann@example.org":              nil,
		"why does https: fail in a.go": nil,
		"Node.js/React or a.csv/b.csv": nil,
		"http://Node.js/React":         {"node.js"},
		"other.sh/data":                {"other.sh"},
		"wiki.corp/data":               {"wiki.corp"},
		"src/os.path.join":             nil,
	} {
		arguments, err := json.Marshal(map[string]string{"text": value})
		require.NoError(t, err)
		assert.Equal(t, hosts, Hosts(Passed(arguments, true)), value)
	}
}

func TestNoCodeEndingIsATopLevelDomain(t *testing.T) {
	for _, ending := range codeEndings {
		_, registered := publicsuffix.PublicSuffix("name." + ending)
		assert.False(t, registered, ending)
	}
}
