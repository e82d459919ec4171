package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/vector"
)

type point struct{ x, y float64 }

type box struct{ left, top, right, bottom float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.bottom - b.top }

// canvas is a picture with smooth shapes and text.
type canvas struct {
	image *image.RGBA
	typefaces
	rasterizer vector.Rasterizer
}

// newCanvas fails if no font has some character of text, which is all that will be written.
func newCanvas(text string, fontDirs []string) (*canvas, error) {
	c := &canvas{image: image.NewRGBA(image.Rect(0, 0, width, height))}
	draw.Draw(c.image, c.image.Rect, image.White, image.Point{}, draw.Src)
	if err := c.load(text, fontDirs); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *canvas) polygon(paint color.Color, corners ...point) {
	var bounds image.Rectangle
	for _, p := range corners {
		bounds = bounds.Union(image.Rect(int(p.x)-1, int(p.y)-1, int(p.x)+2, int(p.y)+2))
	}
	if bounds = bounds.Intersect(c.image.Rect); bounds.Empty() {
		return
	}
	c.rasterizer.Reset(bounds.Dx(), bounds.Dy())
	for i, p := range corners {
		if x, y := float32(p.x)-float32(bounds.Min.X), float32(p.y)-float32(bounds.Min.Y); i == 0 {
			c.rasterizer.MoveTo(x, y)
		} else {
			c.rasterizer.LineTo(x, y)
		}
	}
	c.rasterizer.ClosePath()
	c.rasterizer.Draw(c.image, bounds, image.NewUniform(paint), image.Point{})
}

func (c *canvas) rectangle(paint color.Color, a, b point) {
	c.polygon(paint, a, point{b.x, a.y}, b, point{a.x, b.y})
}

func (c *canvas) line(paint color.Color, thickness float64, a, b point) {
	sin, cos := math.Sincos(math.Atan2(b.y-a.y, b.x-a.x))
	dx, dy := sin*thickness/2, -cos*thickness/2
	c.polygon(paint, point{a.x + dx, a.y + dy}, point{b.x + dx, b.y + dy}, point{b.x - dx, b.y - dy}, point{a.x - dx, a.y - dy})
}

// around returns the point at a fraction of a clockwise turn from the top of a circle.
func around(centre point, radius, turn float64) point {
	sin, cos := math.Sincos(2 * math.Pi * turn)
	return point{centre.x + radius*sin, centre.y - radius*cos}
}

func (c *canvas) sector(paint color.Color, centre point, radius, from, to float64) {
	corners, steps := []point{centre}, math.Ceil((to-from)*radius)+16
	for i := 0.0; i <= steps; i++ {
		corners = append(corners, around(centre, radius, from+(to-from)*i/steps))
	}
	c.polygon(paint, corners...)
}

func (c *canvas) dot(paint color.Color, centre point, radius float64) {
	c.sector(paint, centre, radius, 0, 1)
}

// swatch draws a legend's square to the right of a point.
func (c *canvas) swatch(at point, paint color.Color) {
	const side = labelSize * 0.85
	c.rectangle(paint, point{at.x, at.y - side/2}, point{at.x + side, at.y + side/2})
}
