package sound

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"time"
)

// The samples are of 16 bits, in one channel.
const (
	sampleRate     = 16000
	bytesPerSecond = 2 * sampleRate
	// partBytes is five minutes. Some models stop writing after about eight.
	partBytes = 5 * 60 * bytesPerSecond
	// A part ends in the quietest pauseBytes of its last searchBytes, so that no word is cut in two.
	searchBytes = 15 * bytesPerSecond
	pauseBytes  = bytesPerSecond / 4
	// tailBytes may be added to the last part, since providers refuse a very short one.
	tailBytes = 5 * bytesPerSecond
)

// Part is a stretch of a recording.
type Part struct {
	Start, Length time.Duration
	Last          bool
	WAV           []byte
}

func lengthOf(bytes int) time.Duration { return time.Duration(bytes) * time.Second / bytesPerSecond }

// split passes on the error with which samples ends, unless that is io.EOF.
func split(samples io.Reader, take func(Part) error) error {
	buffer, held, done := make([]byte, partBytes+tailBytes), 0, 0
	for {
		n, err := io.ReadFull(samples, buffer[held:])
		held += n
		last := err == io.EOF || err == io.ErrUnexpectedEOF
		switch {
		case err != nil && !last:
			return err
		case held == 0:
			return errNoSound
		case lengthOf(done+held) > maxLength+time.Minute:
			return errTooLong
		}
		end := held
		if !last {
			end = quietest(buffer[:partBytes])
		}
		if err := take(Part{lengthOf(done), lengthOf(end), last, wav(buffer[:end])}); err != nil || last {
			return err
		}
		held, done = copy(buffer, buffer[end:held]), done+end
	}
}

// quietest returns the end of the quietest pause, and of several the last.
func quietest(samples []byte) (end int) {
	least := math.MaxInt
	for start := len(samples) - searchBytes; start < len(samples); start += pauseBytes {
		loudness := 0
		for sample := range slices.Chunk(samples[start:start+pauseBytes], 2) {
			value := int(int16(binary.LittleEndian.Uint16(sample)))
			loudness += max(value, -value)
		}
		if loudness <= least {
			least, end = loudness, start+pauseBytes
		}
	}
	return end
}

func wav(samples []byte) []byte {
	header, _ := binary.Append(nil, binary.LittleEndian, struct { // its fields have fixed sizes
		RIFF                       [4]byte
		RestBytes                  uint32
		Kind                       [8]byte
		FormatBytes                uint32
		Encoding, Channels         uint16
		SampleRate, BytesPerSecond uint32
		SampleBytes, SampleBits    uint16
		Data                       [4]byte
		DataBytes                  uint32
	}{
		[4]byte([]byte("RIFF")), uint32(36 + len(samples)), [8]byte([]byte("WAVEfmt ")), 16, 1, 1, sampleRate, bytesPerSecond, 2, 16,
		[4]byte([]byte("data")), uint32(len(samples)),
	})
	return append(header, samples...)
}
