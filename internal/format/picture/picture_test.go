package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func encoded(t testing.TB, picture image.Image, format imaging.Format) []byte {
	var content bytes.Buffer
	require.NoError(t, imaging.Encode(&content, picture, format))
	return content.Bytes()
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
	for format, want := range map[imaging.Format]string{imaging.JPEG: "jpeg", imaging.PNG: "png", imaging.GIF: "png", imaging.BMP: "png", imaging.TIFF: "png"} {
		content := encoded(t, imaging.New(3200, 40, color.Black), format)
		assert.True(t, Is(content[:min(len(content), SniffBytes)]), format)
		picture, got := load(t, content)
		assert.Equal(t, want, got)
		assert.Equal(t, image.Pt(1600, 20), picture.Bounds().Size())
	}
	_, format := load(t, encoded(t, noise(1600, 1200), imaging.PNG))
	assert.Equal(t, "jpeg", format, "as a PNG it is too large")
	line, _ := load(t, encoded(t, imaging.New(1, 9000, color.Transparent), imaging.PNG))
	assert.Equal(t, image.Pt(1, 1600), line.Bounds().Size())
	assert.Equal(t, color.Gray{Y: 255}, color.GrayModel.Convert(line.At(0, 0)), "what is transparent turns white")
	assert.False(t, Is([]byte("BMW,320i\n")))
}

func TestAPhotoIsSetUpright(t *testing.T) {
	photo := encoded(t, imaging.Paste(imaging.New(40, 20, color.White), imaging.New(10, 10, color.Black), image.Point{}), imaging.JPEG)
	for value := range byte(9) {
		exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(value) + "\x00\x00\x00\x00\x00\x00")
		tagged := slices.Concat(photo[:2], exif, photo[2:])
		want, err := imaging.Decode(bytes.NewReader(tagged), imaging.AutoOrientation(true))
		require.NoError(t, err)
		got, _ := load(t, tagged)
		require.Equal(t, want.Bounds(), got.Bounds(), value)
		size := got.Bounds().Size()
		for _, corner := range []image.Point{{2, 2}, {size.X - 2, 2}, {2, size.Y - 2}} {
			gray := func(of image.Image) uint8 { return color.GrayModel.Convert(of.At(corner.X, corner.Y)).(color.Gray).Y }
			assert.InDelta(t, gray(want), gray(got), 30, value)
		}
	}
}

func TestAPictureIsScaledOnceUntilItChanges(t *testing.T) {
	root := rootWith(t, encoded(t, noise(2000, 10), imaging.PNG))
	shown, err := Show(t.Context(), root, "", "p")
	require.NoError(t, err)
	assert.Equal(t, "image/png", shown.MediaType)
	noProcess, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Load(noProcess, root, "", "p")
	require.NoError(t, err)

	small := encoded(t, noise(8, 8), imaging.JPEG)
	_, err = root.Write("p", bytes.NewReader(small))
	require.NoError(t, err)
	data, err := Load(t.Context(), root, "", "p")
	require.NoError(t, err)
	assert.Equal(t, small, data, "a small picture stays as it is")
}

func TestBombsAndDamageAreRefused(t *testing.T) {
	sound := encoded(t, noise(64, 64), imaging.PNG)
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
		photo := encoded(b, noise(4000, height), imaging.JPEG)
		b.Run(fmt.Sprintf("4000x%d", height), func(b *testing.B) {
			for b.Loop() {
				_, err := scale(photo)
				require.NoError(b, err)
			}
		})
	}
}
