package msg

import "skillgate/internal/format/compound"

// rtfDictionary is what [MS-OXRTFCP] has in the window before the first byte.
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` +
	"\r\n" + `\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// unpackRTF expands a compressed body, to at most about eight times its size.
func unpackRTF(packed compound.Bytes) []byte {
	const headerBytes, windowBytes = 16, 4096
	data := packed.From(headerBytes)
	if string(packed.Slice(8, 4)) == "MELA" { // it is not compressed
		return data
	}
	text := []byte(rtfDictionary)
	for len(data) > 0 {
		control := data[0]
		data = data[1:]
		for bit := 0; bit < 8 && len(data) > 0; bit++ {
			if control>>bit&1 == 0 {
				text, data = append(text, data[0]), data[1:]
				continue
			}
			reference := data.U8(0)<<8 | data.U8(1)
			back := (len(text) - reference>>4) & (windowBytes - 1)
			if back == 0 || back > len(text) {
				return text[len(rtfDictionary):]
			}
			for range reference&15 + 2 {
				text = append(text, text[len(text)-back])
			}
			data = data.From(2)
		}
	}
	return text[len(rtfDictionary):]
}
