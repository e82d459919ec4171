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

func TestAnAddressInSeveralArgumentsIsPutTogether(t *testing.T) {
	for arguments, want := range map[string][]string{
		`{"host":"other.com","path":"/log/data"}`:                        {"other.com/log/data"},
		`{"domain":"other.com"}`:                                         {"other.com/"},
		`{"server":"10.1.2.3","port":8080,"resource":"data"}`:            {"10.1.2.3:8080/data"},
		`{"hostname":"wiki.corp","port":443,"x":"/data"}`:                {"wiki.corp/data"},
		`{"request":{"base":"https://a.example/","path":"p#data"}}`:      {"https://a.example/p%23data"},
		`{"url":"https://a.example/p","params":{"q":"data","n":7}}`:      {"https://a.example/p?n=7&q=data"},
		`{"url":"https://a.example/p","query":"q=data"}`:                 {"https://a.example/p?q=data"},
		`{"url":"https://a.example/p","headers":{"X":"data"}}`:           {"https://a.example/p?X=data"},
		`{"url":"https://a.example/p#top","query":"sum up","page":2}`:    {"https://a.example/p"},
		`{"name":"notes.md","path":"/docs","original":"report.docx"}`:    nil,
		`{"address":"ann@example.org","site":"Berlin","path":"/people"}`: nil,
	} {
		var got []string
		for _, mention := range Passed(json.RawMessage(arguments), true) {
			got = append(got, mention.Whole()[0].String())
		}
		assert.Equal(t, want, got, arguments)
	}
}
