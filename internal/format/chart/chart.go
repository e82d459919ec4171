// Package chart draws bar, line, pie and scatter charts as PNG. It draws them
// itself because the Go chart libraries either cannot read the usual Chinese
// fonts or add megabytes of their own.
package chart

import (
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
)

// Kind is a kind of chart.
type Kind string

// The kinds.
const (
	Bar     Kind = "bar"
	Line    Kind = "line"
	Pie     Kind = "pie"
	Scatter Kind = "scatter"
)

// Sizes are in pixels.
const (
	width, height = 1600, 1000
	margin        = 56
	titleSize     = 42
	labelSize     = 26
	valueSize     = 23
	lineHeight    = 40
)

// The limits past which a chart cannot be read.
const (
	maxBars   = 60
	maxPoints = 20_000
	maxValue  = 1e30
)

var (
	ink     = color.NRGBA{0x22, 0x2b, 0x36, 0xff}
	muted   = color.NRGBA{0x5c, 0x66, 0x73, 0xff}
	faint   = color.NRGBA{0xe2, 0xe6, 0xea, 0xff}
	white   = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	palette = [...]color.NRGBA{
		{0x2f, 0x6f, 0xb3, 0xff}, {0xee, 0x8a, 0x2b, 0xff}, {0x3d, 0x9e, 0x7c, 0xff}, {0xd1, 0x4f, 0x52, 0xff}, {0x8a, 0x6b, 0xbe, 0xff},
		{0x5b, 0xb8, 0xd8, 0xff}, {0xd9, 0xb3, 0x2e, 0xff}, {0x96, 0x6a, 0x52, 0xff}, {0xdd, 0x86, 0xb3, 0xff}, {0x8d, 0x97, 0xa3, 0xff},
	}
)

// Chart is what is to be drawn.
type Chart struct {
	Kind  Kind
	Title string
	// Axis names what Labels or X are.
	Axis   string
	Labels []string
	// X places the points of a scatter chart, and those of a line that are not evenly spaced.
	X      []float64
	Series []Series
	// Unit is "%" for fractions, or a currency sign, or "".
	Unit string
}

// Series has a value for each label. NaN is one that is missing.
type Series struct {
	Name   string
	Values []float64
}

// Draw writes the chart. Without a font in fontDirs, it has only Latin, Greek and Cyrillic letters.
func Draw(out io.Writer, c Chart, fontDirs []string) error {
	if err := c.check(); err != nil {
		return err
	}
	texts := append([]string{c.Title, c.Axis, c.Unit}, c.Labels...)
	for _, series := range c.Series {
		texts = append(texts, series.Name)
	}
	page, err := newCanvas(strings.Join(texts, ""), fontDirs)
	if err != nil {
		return err
	}
	defer page.close()
	area := box{margin, margin, width - margin, height - margin}
	for _, line := range page.wrap(c.Title, titleSize, area.width()) {
		page.text(line, point{area.left, area.top + titleSize/2}, titleSize, ink, alignLeft)
		area.top += titleSize * 1.4
	}
	if c.Kind == Pie {
		c.drawPie(page, area)
	} else {
		c.drawPlot(page, c.drawLegend(page, area))
	}
	return png.Encode(out, page.image)
}

func (c Chart) check() error {
	values := c.values()
	switch {
	case !slices.Contains([]Kind{Bar, Line, Pie, Scatter}, c.Kind):
		return errors.New("kind must be bar, line, pie or scatter")
	case len(values) == 0:
		return errors.New("there are no numbers to draw: give a header, then rows with a label and numbers")
	case slices.ContainsFunc(slices.Concat(values, c.X), func(v float64) bool { return math.Abs(v) > maxValue || v != 0 && math.Abs(v) < 1/maxValue }):
		return errors.New("a number is too large or too small to draw: change its unit")
	case len(c.Series) > len(palette):
		return fmt.Errorf("a chart tells %d series apart, and this has %d: keep the main ones", len(palette), len(c.Series))
	case len(c.Labels) > maxPoints:
		return fmt.Errorf("a chart takes %d rows: group them first", maxPoints)
	case c.Kind == Bar && len(c.Labels) > maxBars:
		return fmt.Errorf("a bar chart takes %d rows: keep the main ones, or draw a line", maxBars)
	case c.Kind == Pie && len(c.Series) > 1:
		return errors.New("a pie takes one column of numbers: leave out the others, or draw bars")
	case c.Kind == Pie && (slices.Min(values) < 0 || slices.Max(values) == 0):
		return errors.New("a pie needs a number above zero, and cannot show negative ones: draw bars")
	}
	return nil
}

// values returns all that are not missing.
func (c Chart) values() (values []float64) {
	for _, series := range c.Series {
		values = append(values, series.Values...)
	}
	return slices.DeleteFunc(values, math.IsNaN)
}

// drawLegend names the series at the top of the area, and returns what is left of it.
func (c Chart) drawLegend(page *canvas, area box) box {
	at := point{area.left, area.top + lineHeight/2}
	for i, series := range c.Series {
		name := page.clip(series.Name, labelSize, area.width()/2)
		if at.x+labelSize*1.3+page.measure(name, labelSize) > area.right {
			at = point{area.left, at.y + lineHeight}
		}
		if len(c.Series) > 1 {
			page.swatch(at, palette[i])
			at.x += labelSize * 1.3
		}
		page.text(name, at, labelSize, muted, alignLeft)
		at.x += page.measure(name, labelSize) + lineHeight
	}
	area.top = at.y + lineHeight*1.4
	return area
}
