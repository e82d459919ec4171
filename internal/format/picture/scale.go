package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	_ "image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"time"

	_ "golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/tiff"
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
	var turn rotation
	if format == "jpeg" {
		turn = rotations[orientation(original)]
	}
	if (format == "jpeg" || format == "png") && turn == (rotation{}) && len(original) <= maxBytes && max(size.Width, size.Height) <= maxEdge {
		return result{Data: original}, nil
	}
	data, err := encode(fit(decoded, maxEdge, turn), format != "jpeg")
	return result{Data: data}, err
}

// fit draws a picture upright on white, scaled down to an edge but to no less than a pixel each way.
func fit(picture image.Image, edge int, turn rotation) *image.RGBA {
	from := picture.Bounds()
	longest := max(from.Dx(), from.Dy(), edge)
	width, height := max(from.Dx()*edge/longest, 1), max(from.Dy()*edge/longest, 1)
	x, y := axis(from.Min.X, from.Dx(), width, turn.flipX), axis(from.Min.Y, from.Dy(), height, turn.flipY)
	matrix := f64.Aff3{x[0], 0, x[1], 0, y[0], y[1]}
	if turn.transpose {
		width, height, matrix = height, width, f64.Aff3{0, y[0], y[1], x[0], 0, x[1]}
	}
	small := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(small, small.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Transform(small, matrix, picture, from, draw.Over, nil) // Scale would need 400 MB more for the largest picture
	return small
}

// axis returns the factor and the offset that map length pixels from start onto the first scaled pixels.
func axis(start, length, scaled int, flip bool) [2]float64 {
	factor := float64(scaled) / float64(length)
	if flip {
		return [2]float64{-factor, factor * float64(start+length)}
	}
	return [2]float64{factor, -factor * float64(start)}
}

// encode stays within maxBytes. A drawing or screenshot is sharper as a PNG, if that fits.
func encode(picture *image.RGBA, tryPNG bool) ([]byte, error) {
	var encoded bytes.Buffer
	if tryPNG {
		if err := png.Encode(&encoded, picture); err != nil || encoded.Len() <= maxBytes {
			return encoded.Bytes(), err
		}
	}
	for edge := maxEdge * 3 / 4; ; edge = edge * 3 / 4 {
		encoded.Reset()
		if err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 85}); err != nil || encoded.Len() <= maxBytes {
			return encoded.Bytes(), err
		}
		picture = fit(picture, edge, rotation{})
	}
}

// rotation sets a photo upright: the flips come first.
type rotation struct{ flipX, flipY, transpose bool }

// rotations are by Exif orientation.
var rotations = map[uint16]rotation{
	2: {flipX: true}, 3: {flipX: true, flipY: true}, 4: {flipY: true}, 5: {transpose: true},
	6: {flipY: true, transpose: true}, 7: {flipX: true, flipY: true, transpose: true}, 8: {flipX: true, transpose: true},
}

// orientation returns a JPEG's Exif orientation, or 0.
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
