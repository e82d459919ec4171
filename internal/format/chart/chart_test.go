package chart

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/fonts"
)

func drawn(r Request) (image.Image, error) {
	var out bytes.Buffer
	c, _, err := fromCSV(r)
	if err == nil {
		err = Draw(&out, c, r.FontDirs)
	}
	if err != nil {
		return nil, err
	}
	return png.Decode(&out)
}

// painted counts the pixels of a colour.
func painted(picture image.Image, paint color.NRGBA) (count float64) {
	pixels := picture.(*image.RGBA).Pix
	for i := 0; i < len(pixels); i += 4 {
		if (color.NRGBA{pixels[i], pixels[i+1], pixels[i+2], pixels[i+3]}) == paint {
			count++
		}
	}
	return count
}

func TestAreasAreInProportionToTheNumbers(t *testing.T) {
	t.Parallel()
	for _, r := range []Request{
		{Kind: Pie, CSV: "a,n\nx,300\ny,100"},
		{Kind: Bar, CSV: "a,n,m\nx,\"3,000\",-1000"},
		{Kind: Bar, CSV: "a,n,m\na label that is much too long to stand under its bar beside the next one,3,1\ny,3,1"},
	} {
		picture, err := drawn(r)
		require.NoError(t, err)
		assert.InDelta(t, 3, painted(picture, palette[0])/painted(picture, palette[1]), 0.1, r.CSV)
	}
}

func TestPointsArePlacedByWhatTheirColumnMeans(t *testing.T) {
	for _, c := range []struct {
		kind   Kind
		csv    string
		labels []string
		x      []float64
	}{
		{Line, "month,n\n2024.9,1\n2024.10,\n2024.11,3", []string{"2024.9", "2024.10", "2024.11"}, nil},
		{Line, "month,n\n202411,1\n202412,2\n202501,3", []string{"202411", "202412", "202501"}, nil},
		{Line, "year,n\n2000,1\n2020,2\n2021,3", []string{"2000", "2020", "2021"}, []float64{2000, 2020, 2021}},
		{Scatter, "shop,size,n\na,5,1\nb,2.5,2", []string{"a", "b"}, []float64{5, 2.5}},
	} {
		got, _, err := fromCSV(Request{Kind: c.kind, CSV: c.csv})
		require.NoError(t, err)
		assert.Equal(t, c.labels, got.Labels)
		assert.Equal(t, c.x, got.X)
		assert.NoError(t, Draw(&bytes.Buffer{}, got, nil))
	}
}

func TestAScatterChartNamesItsPoints(t *testing.T) {
	t.Parallel()
	named, err := drawn(Request{Kind: Scatter, CSV: "plan,x,y\nBasic,1,2\nPremium,3,4"})
	require.NoError(t, err)
	bare, err := drawn(Request{Kind: Scatter, CSV: "x,y\n1,2\n3,4"})
	require.NoError(t, err)
	assert.Greater(t, painted(named, ink), painted(bare, ink)+50)
}

func TestWhatCannotBeDrawnIsRefused(t *testing.T) {
	for want, r := range map[string]Request{
		"no Chinese font":       {Kind: Bar, CSV: "a,n\n华南,1"},
		"cannot show negative":  {Kind: Pie, CSV: "a,n\nx,-1\ny,2"},
		"one column of numbers": {Kind: Pie, CSV: "a,n,m\nx,1,2"},
		"needs a header":        {Kind: Line, CSV: "n\n1\n2"},
		"not a plain number":    {Kind: Scatter, CSV: "a,n\nx,1"},
	} {
		_, err := drawn(r)
		assert.ErrorContains(t, err, want)
	}
}

func TestChineseIsDrawnInAFontOfTheSystem(t *testing.T) {
	t.Parallel()
	dirs := append(fonts.Dirs(), filepath.SplitList(os.Getenv("SKILLGATE_TEST_FONTS"))...)
	font := fonts.Find(dirs, fonts.Chinese)
	if font == nil {
		t.Skip("install fonts-noto-cjk, or set SKILLGATE_TEST_FONTS to a folder with a Chinese font")
	}
	font.Close()
	inkOf := func(title string) float64 {
		picture, err := drawn(Request{Kind: Pie, Title: title, CSV: "a,n\nx,1", FontDirs: dirs})
		require.NoError(t, err)
		return painted(picture, ink)
	}
	assert.Greater(t, inkOf("国国国"), inkOf("一一一")+300, "boxes would take the same ink")
}
