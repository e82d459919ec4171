package openapi

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

func bodyOf(t require.TestingT, schema, components string) *Schema {
	spec, err := readSpec(Request{Text: fmt.Appendf(nil, `{"openapi":"3.1.0","components":{"schemas":{%s}},
		"paths":{"/a":{"post":{"requestBody":{"content":{"application/json":{"schema":%s}}}}}}}`, components, schema)})
	require.NoError(t, err)
	return spec.Operations[0].Body.Schema
}

func TestSchemasAsPeopleWriteThemAreSimplified(t *testing.T) {
	text := &Schema{Type: "string"}
	for written, want := range map[string]*Schema{
		`{"type":["string","null"]}`:                                 {Type: "string", Nullable: true},
		`{"anyOf":[{"type":"string"},{"type":"null"}]}`:              {Type: "string", Nullable: true},
		`{"oneOf":[{"type":"string"},{"type":"integer"}]}`:           {AnyOf: []*Schema{text, {Type: "integer"}}},
		`{"oneOf":[{"type":"string"},{}]}`:                           {},
		`{"const":"a"}`:                                              {Type: "string", Enum: []json.RawMessage{[]byte(`"a"`)}},
		`{"type":"string","enum":[1,2],"required":true}`:             text,
		`{"type":"string","format":"date","default":"2027-01-01"}`:   {Type: "string", Description: `(date; default "2027-01-01")`},
		`{"items":{"type":"string"}}`:                                {Type: "array", Items: text},
		`{"type":"object","additionalProperties":{"type":"string"}}`: {Type: "object", Properties: map[string]*Schema{}, Values: text},
	} {
		assert.Equal(t, want, bodyOf(t, written, ""), written)
	}
}

func TestAnyWebOfReferencesGivesASmallSchema(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 12).Draw(t, "schemas")
		reference := rapid.Map(rapid.IntRange(0, count), func(i int) string { return fmt.Sprintf(`{"$ref":"#/components/schemas/s%d"}`, i) })
		var components []string
		for i := range count {
			parts := rapid.SliceOfN(reference, 1, 8).Draw(t, "parts")
			keyword := rapid.SampledFrom([]string{"allOf", "oneOf", "properties"}).Draw(t, "keyword")
			value := "[" + strings.Join(parts, ",") + "]"
			if keyword == "properties" {
				for j := range parts {
					parts[j] = fmt.Sprintf(`"p%d":%s`, j, parts[j])
				}
				value = "{" + strings.Join(parts, ",") + "}"
			}
			components = append(components, fmt.Sprintf(`"s%d":{%q:%s}`, i, keyword, value))
		}
		require.Less(t, size(bodyOf(t, reference.Draw(t, "body"), strings.Join(components, ","))), 4*maxBodyBytes/bytesPerSchema+1)
	})
}

func size(s *Schema) (count int) {
	if s == nil {
		return 0
	}
	for _, member := range s.Properties {
		count += size(member)
	}
	for _, choice := range s.AnyOf {
		count += size(choice)
	}
	return 1 + count + size(s.Items) + size(s.Values)
}

func TestEveryOperationHasAnIDOfItsOwnWhateverIsPicked(t *testing.T) {
	text := []byte("swagger: 2.0\r\npaths:\r\n  /a/{b}: {get: {operationId: same}, put: {operationId: same}}\r\n  /a-b: {get: {}}\r\n  /a/b: {get: {tags: [Big Tag]}}\r\n")
	spec, err := readSpec(Request{Text: text})
	require.NoError(t, err)
	var ids []string
	for _, o := range spec.Operations {
		ids = append(ids, o.ID)
	}
	assert.Equal(t, []string{"get_a_b", "get_a_b_2", "get_a_by_b", "put_a_by_b"}, ids)
	assert.Equal(t, "b", spec.Operations[2].Parameters[0].Name)

	spec, err = readSpec(Request{Text: text, Only: []string{"Big Tag"}})
	require.NoError(t, err)
	assert.Equal(t, "get_a_b_2", spec.Operations[0].ID)
	_, err = readSpec(Request{Text: text, Only: []string{"none"}})
	assert.ErrorContains(t, err, `no operation has the id or tag "none"`)
}

func TestASpecReadsAsWindowsSavesIt(t *testing.T) {
	for _, text := range []string{
		"openapi: 3.0.0\r\npaths:\r\n  /a:\r\n    get:\r\n      summary: 订单\r\n",
		"{\r\n\t\"swagger\": \"2.0\", \"paths\": {\"/a\": {\"get\": {\"summary\": \"订单\"}}}\r\n}",
	} {
		for _, saving := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
			saved, err := saving.NewEncoder().Bytes([]byte(text))
			require.NoError(t, err)
			spec, err := readSpec(Request{Text: saved})
			require.NoError(t, err)
			assert.Equal(t, "订单.", spec.Operations[0].Description)
		}
	}
}
