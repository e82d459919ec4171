package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
)

func TestMain(m *testing.M) {
	child.Main(Job)
	os.Exit(m.Run())
}

func rootWith(t testing.TB, content []byte) *sandbox.Root {
	box, err := sandbox.New(sandbox.Options{Dir: t.TempDir(), StateDir: t.TempDir()})
	require.NoError(t, err)
	root := box.For("cli::a")
	_, err = root.Write("p", bytes.NewReader(content))
	require.NoError(t, err)
	return root
}

func encoded(t testing.TB, picture image.Image, format string) []byte {
	var content bytes.Buffer
	require.NoError(t, map[string]func() error{
		"jpeg": func() error { return jpeg.Encode(&content, picture, &jpeg.Options{Quality: 95}) },
		"png":  func() error { return png.Encode(&content, picture) },
		"gif":  func() error { return gif.Encode(&content, picture, nil) },
		"bmp":  func() error { return bmp.Encode(&content, picture) },
		"tiff": func() error { return tiff.Encode(&content, picture, nil) },
	}[format]())
	return content.Bytes()
}

func plain(width, height int, fill color.Color) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(fill), image.Point{}, draw.Src)
	return picture
}

func noise(width, height int) image.Image {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	return picture
}

func load(t *testing.T, content []byte) (image.Image, string) {
	data, err := Load(t.Context(), rootWith(t, content), "", "p")
	require.NoError(t, err)
	assert.LessOrEqual(t, len(data), maxBytes)
	picture, format, err := image.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return picture, format
}

func TestEveryFormatComesAsASmallJPEGOrPNG(t *testing.T) {
	if testing.Short() {
		t.Skip("it scales large pictures")
	}
	for format, want := range map[string]string{"jpeg": "jpeg", "png": "png", "gif": "png", "bmp": "png", "tiff": "png"} {
		content := encoded(t, plain(3200, 40, color.Black), format)
		assert.True(t, Is(content[:min(len(content), SniffBytes)]), format)
		picture, got := load(t, content)
		assert.Equal(t, want, got)
		assert.Equal(t, image.Pt(1600, 20), picture.Bounds().Size())
	}
	_, format := load(t, encoded(t, noise(1600, 1200), "png"))
	assert.Equal(t, "jpeg", format, "as a PNG it is too large")
	line, _ := load(t, encoded(t, plain(1, 9000, color.Transparent), "png"))
	assert.Equal(t, image.Pt(1, 1600), line.Bounds().Size())
	assert.Equal(t, color.Gray{Y: 255}, color.GrayModel.Convert(line.At(0, 0)), "what is transparent turns white")
	assert.False(t, Is([]byte("BMW,320i\n")))
}

func TestAPhotoIsSetUpright(t *testing.T) {
	marked := plain(40, 20, color.White)
	draw.Draw(marked, image.Rect(0, 0, 10, 10), image.Black, image.Point{}, draw.Src)
	photo := encoded(t, marked, "jpeg")
	// Where Exif says that the first stored pixel belongs.
	marks := []image.Point{{2, 2}, {2, 2}, {37, 2}, {37, 17}, {2, 17}, {2, 2}, {17, 2}, {17, 37}, {2, 37}}
	for value := range byte(9) {
		exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(value) + "\x00\x00\x00\x00\x00\x00")
		tagged := slices.Concat(photo[:2], exif, photo[2:])
		got, _ := load(t, tagged)
		size := image.Pt(40, 20)
		if value >= 5 {
			size = image.Pt(20, 40)
		}
		require.Equal(t, size, got.Bounds().Size(), value)
		for _, corner := range []image.Point{{2, 2}, {size.X - 3, 2}, {2, size.Y - 3}, {size.X - 3, size.Y - 3}} {
			dark := color.GrayModel.Convert(got.At(corner.X, corner.Y)).(color.Gray).Y < 128
			assert.Equal(t, corner == marks[value], dark, "orientation %d at %v", value, corner)
		}
	}
}

func TestAPictureIsScaledOnceUntilItChanges(t *testing.T) {
	root := rootWith(t, encoded(t, noise(2000, 10), "png"))
	shown, err := Show(t.Context(), root, "", "p")
	require.NoError(t, err)
	assert.Equal(t, "image/png", shown.MediaType)
	noProcess, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Load(noProcess, root, "", "p")
	require.NoError(t, err)

	small := encoded(t, noise(8, 8), "jpeg")
	_, err = root.Write("p", bytes.NewReader(small))
	require.NoError(t, err)
	data, err := Load(t.Context(), root, "", "p")
	require.NoError(t, err)
	assert.Equal(t, small, data, "a small picture stays as it is")
}

func TestBombsAndDamageAreRefused(t *testing.T) {
	sound := encoded(t, noise(64, 64), "png")
	bomb := slices.Clone(sound)
	binary.BigEndian.PutUint64(bomb[16:], 50_000<<32|50_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	_, err := Load(t.Context(), rootWith(t, bomb), "", "p")
	assert.EqualError(t, err, "the picture cannot be shown: it has 50000 by 50000 pixels, and the limit is 64 million")

	_, err = Show(t.Context(), rootWith(t, sound[:100]), "", "p")
	assert.Equal(t, errDamaged, err)
	_, err = Load(t.Context(), rootWith(t, []byte("now it is text")), "", "p")
	assert.Equal(t, errDamaged, err)
}

func BenchmarkScale(b *testing.B) {
	for _, height := range []int{400, 4000} {
		photo := encoded(b, noise(4000, height), "jpeg")
		b.Run(fmt.Sprintf("4000x%d", height), func(b *testing.B) {
			for b.Loop() {
				_, err := scale(photo)
				require.NoError(b, err)
			}
		})
	}
}
