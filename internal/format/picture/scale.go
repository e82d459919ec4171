package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"time"

	"github.com/disintegration/imaging" // registers JPEG, PNG, GIF, BMP and TIFF
	_ "golang.org/x/image/webp"

	"skillgate/internal/confine/child"
)

// Job scales the picture on its input.
var Job = child.Job[struct{}, result]{Name: "picture", MemoryMB: 640, Timeout: 30 * time.Second,
	Do: func(_ struct{}, parent child.Parent) (result, error) {
		original, err := io.ReadAll(parent.Input)
		if err != nil {
			return result{}, err
		}
		return scale(original)
	}}

type result struct {
	Data    []byte
	Damaged bool
}

// scale returns a small, upright JPEG or PNG as it is, and makes one of any other
// picture. Of an animation it keeps the first frame.
func scale(original []byte) (result, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(original))
	if err != nil || size.Width == 0 || size.Height == 0 {
		return result{Damaged: true}, nil
	}
	if float64(size.Width)*float64(size.Height) > maxPixels {
		return result{}, fmt.Errorf("it has %d by %d pixels, and the limit is %d million", size.Width, size.Height, maxPixels/1_000_000)
	}
	decoded, _, err := image.Decode(bytes.NewReader(original))
	if err != nil {
		return result{Damaged: true}, nil
	}
	var turn func(image.Image) *image.NRGBA
	if format == "jpeg" {
		turn = turns[orientation(original)]
	}
	if (format == "jpeg" || format == "png") && turn == nil && len(original) <= maxBytes && max(size.Width, size.Height) <= maxEdge {
		return result{Data: original}, nil
	}
	small := fit(decoded, maxEdge)
	if turn != nil {
		small = turn(small)
	}
	data, err := encode(small, format != "jpeg")
	return result{Data: data}, err
}

// fit scales a picture down to an edge, and keeps at least one pixel each way.
func fit(picture image.Image, edge int) *image.NRGBA {
	size := picture.Bounds().Size()
	longest := max(size.X, size.Y, edge)
	return imaging.Resize(picture, max(size.X*edge/longest, 1), max(size.Y*edge/longest, 1), imaging.Linear)
}

// encode stays within maxBytes. A drawing or screenshot is sharper as a PNG, if that fits.
func encode(picture *image.NRGBA, tryPNG bool) ([]byte, error) {
	size := picture.Bounds().Size()
	picture = imaging.Overlay(imaging.New(size.X, size.Y, color.White), picture, image.Point{}, 1)
	var encoded bytes.Buffer
	if tryPNG {
		if err := png.Encode(&encoded, picture); err != nil || encoded.Len() <= maxBytes {
			return encoded.Bytes(), err
		}
	}
	for edge := maxEdge; ; edge = edge * 3 / 4 {
		encoded.Reset()
		if err := jpeg.Encode(&encoded, fit(picture, edge), &jpeg.Options{Quality: 85}); err != nil || encoded.Len() <= maxBytes {
			return encoded.Bytes(), err
		}
	}
}

// turns holds what sets a photo upright, by its Exif orientation.
var turns = map[uint16]func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
	5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

// orientation returns a JPEG's Exif orientation, or 0. The library can only apply
// it before scaling, which takes four bytes for each pixel of the original.
func orientation(photo []byte) uint16 {
	const orientationTag, entryBytes, searched = 0x0112, 12, 128 << 10
	_, tiff, _ := bytes.Cut(photo[:min(len(photo), searched)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	first := uint64(order.Uint32(tiff[4:]))
	if first+2 > uint64(len(tiff)) {
		return 0
	}
	entries := tiff[first+2:]
	for count := order.Uint16(tiff[first:]); count > 0 && len(entries) >= entryBytes; count, entries = count-1, entries[entryBytes:] {
		if order.Uint16(entries) == orientationTag {
			return order.Uint16(entries[8:])
		}
	}
	return 0
}
