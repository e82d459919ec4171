package chart

import (
	"math"
	"strings"
)

const (
	gap = 14
	// maxLabelledPoints is the most points that get their values or names written.
	maxLabelledPoints = 16
	maxMarkedPoints   = 40
)

// plot is a chart with axes being drawn.
type plot struct {
	Chart
	page   *canvas
	area   box // within the axes
	values scale
}

func (c Chart) drawPlot(page *canvas, area box) {
	p := &plot{Chart: c, page: page, area: area, values: newScale(c.values(), c.Kind == Bar)}
	ticks := p.values.labels(c.Unit)
	p.area.left += page.widest(ticks, labelSize) + gap
	p.area.bottom -= lineHeight
	if c.Kind == Bar && page.widest(c.Labels, labelSize)+gap > p.area.width()/float64(len(c.Labels)) {
		p.area.left = area.left
		p.drawLyingBars(ticks)
		return
	}
	if c.Axis != "" {
		page.text(page.clip(c.Axis, labelSize, p.area.width()), point{p.area.left + p.area.width()/2, area.bottom}, labelSize, muted, alignCentre)
		p.area.bottom -= lineHeight / 2
	}
	if c.Kind == Bar && p.values.low < 0 {
		p.area.bottom -= lineHeight / 2 // for the value under the lowest bar
	}
	p.area.right -= gap * 2
	for i, label := range ticks {
		y := p.y(p.values.tick(i))
		page.line(faint, 2, point{p.area.left, y}, point{p.area.right, y})
		page.text(label, point{p.area.left - gap, y}, labelSize, muted, alignRight)
	}
	xs := p.drawLabels()
	switch c.Kind {
	case Bar:
		p.drawBars(xs)
	case Line:
		p.drawLines(xs)
	default:
		p.drawDots(xs)
	}
}

func (p *plot) y(value float64) float64 { return p.values.place(value, p.area.bottom, p.area.top) }

// drawLabels writes as many labels under the plot as fit, and returns the place of each row.
func (p *plot) drawLabels() []float64 {
	xs, y := make([]float64, len(p.Labels)), p.area.bottom+lineHeight*0.7
	if p.Kind == Bar && p.values.low < 0 {
		y += lineHeight / 2
	}
	if p.X != nil {
		across := newScale(p.X, false)
		for i, label := range across.labels("") {
			if across.low > 1900 && across.tick(across.steps) < 2200 {
				label = strings.ReplaceAll(label, ",", "") // years
			}
			x := across.place(across.tick(i), p.area.left, p.area.right)
			p.page.line(faint, 2, point{x, p.area.top}, point{x, p.area.bottom})
			p.page.text(label, point{x, y}, labelSize, muted, alignCentre)
		}
		for i, x := range p.X {
			xs[i] = across.place(x, p.area.left, p.area.right)
		}
		return xs
	}
	slot := p.area.width() / float64(len(xs))
	room := min(p.page.widest(p.Labels, labelSize)+gap, max(slot, p.area.width()/5))
	every := max(int(math.Ceil(room/slot)), 1)
	if every > 1 {
		every = int(math.Ceil((room + 2*gap) / slot))
	}
	for i, label := range p.Labels {
		if xs[i] = p.area.left + (float64(i)+0.5)*slot; i%every == 0 && xs[i]+room/2 < width {
			p.page.line(muted, 2, point{xs[i], y - lineHeight*0.7}, point{xs[i], y - lineHeight*0.55})
			p.page.text(p.page.clip(label, labelSize, room), point{xs[i], y}, labelSize, ink, alignCentre)
		}
	}
	return xs
}

// barBand returns the two edges of a series' bar in a row's slot.
func (p *plot) barBand(centre, slot float64, series int) (from, to float64) {
	thickness := min(slot*0.76/float64(len(p.Series)), 170)
	from = centre + thickness*(float64(series)-float64(len(p.Series))/2)
	return from + thickness*0.04, from + thickness*0.96
}

func (p *plot) drawBars(xs []float64) {
	slot := p.area.width() / float64(len(xs))
	from, to := p.barBand(0, slot, 0)
	if len(p.Series) == 1 {
		from, to = gap, slot
	}
	size := min(valueSize, valueSize*(to-from)/p.page.widest(p.valueLabels(), valueSize))
	for s, series := range p.Series {
		for i, value := range series.Values {
			if math.IsNaN(value) {
				continue
			}
			left, right := p.barBand(xs[i], slot, s)
			p.page.rectangle(palette[s], point{left, p.y(0)}, point{right, p.y(value)})
			if size > valueSize*0.7 {
				p.page.text(p.valueLabel(value), point{(left + right) / 2, p.y(value) - math.Copysign(size*0.8, value)}, size, ink, alignCentre)
			}
		}
	}
	p.page.line(muted, 2, point{p.area.left, p.y(0)}, point{p.area.right, p.y(0)})
}

// drawLyingBars is for labels that do not fit side by side.
func (p *plot) drawLyingBars(ticks []string) {
	slot := p.area.height() / float64(len(p.Labels))
	size := min(labelSize, slot*0.9)
	room := min(p.page.widest(p.Labels, size), p.area.width()*0.4)
	labelsEnd, valueRoom := p.area.left+room, p.page.widest(p.valueLabels(), valueSize)+gap
	p.area.left, p.area.right = labelsEnd+gap, p.area.right-valueRoom
	if p.values.low < 0 {
		p.area.left += valueRoom
	}
	x := func(value float64) float64 { return p.values.place(value, p.area.left, p.area.right) }
	every := int(math.Ceil((p.page.widest(ticks, labelSize) + gap) * float64(p.values.steps) / p.area.width()))
	for i, label := range ticks {
		at := x(p.values.tick(i))
		if p.page.line(faint, 2, point{at, p.area.top}, point{at, p.area.bottom}); i%max(every, 1) == 0 {
			p.page.text(label, point{at, p.area.bottom + lineHeight*0.7}, labelSize, muted, alignCentre)
		}
	}
	for i, label := range p.Labels {
		y := p.area.top + (float64(i)+0.5)*slot
		p.page.text(p.page.clip(label, size, room+1), point{labelsEnd, y}, size, ink, alignRight)
		for s, series := range p.Series {
			value := series.Values[i]
			if math.IsNaN(value) {
				continue
			}
			top, bottom := p.barBand(y, slot, s)
			p.page.rectangle(palette[s], point{x(0), top}, point{x(value), bottom})
			if size := min(valueSize, (bottom-top)*1.1); size > valueSize*0.6 {
				side := math.Copysign(1, value)
				p.page.text(p.valueLabel(value), point{x(value) + side*gap/2, (top + bottom) / 2}, size, ink, (1-side)/2)
			}
		}
	}
	p.page.line(muted, 2, point{x(0), p.area.top}, point{x(0), p.area.bottom})
}

func (p *plot) drawLines(xs []float64) {
	thickness, radius := 5.0, 7.0
	if len(xs) > maxMarkedPoints {
		thickness, radius = 3, 1.5
	}
	for s, series := range p.Series {
		for i, value := range series.Values {
			if math.IsNaN(value) {
				continue
			}
			at := point{xs[i], p.y(value)}
			if i > 0 && !math.IsNaN(series.Values[i-1]) {
				p.page.line(palette[s], thickness, point{xs[i-1], p.y(series.Values[i-1])}, at)
			}
			p.page.dot(palette[s], at, radius)
		}
	}
	if len(p.Series) > 1 || len(xs) > maxLabelledPoints || p.X != nil || p.page.widest(p.valueLabels(), valueSize) > p.area.width()/float64(len(xs)) {
		return
	}
	values := p.Series[0].Values
	for i, value := range values {
		// A value goes under a dip, where the line is not in its way.
		shift := -valueSize * 1.15
		if 2*value < values[max(i-1, 0)]+values[min(i+1, len(values)-1)] && p.y(value)+lineHeight < p.area.bottom {
			shift = -shift
		}
		if !math.IsNaN(value) {
			p.page.text(p.valueLabel(value), point{xs[i], p.y(value) + shift}, valueSize, ink, alignCentre)
		}
	}
}

func (p *plot) drawDots(xs []float64) {
	radius := max(10-math.Log2(float64(len(xs)))/2, 3)
	for s, series := range p.Series {
		paint := palette[s]
		paint.A = 0xc0
		for i, value := range series.Values {
			if !math.IsNaN(value) {
				p.page.dot(paint, point{xs[i], p.y(value)}, radius)
			}
		}
	}
	if len(p.Series) > 1 || len(xs) > maxLabelledPoints {
		return
	}
	for i, value := range p.Series[0].Values {
		name := p.page.clip(p.Labels[i], valueSize, p.area.width()/5)
		x := xs[i] + radius + gap/2
		if length := p.page.measure(name, valueSize); x+length > p.area.right {
			x = xs[i] - radius - gap/2 - length
		}
		if !math.IsNaN(value) {
			p.page.text(name, point{x, p.y(value)}, valueSize, ink, alignLeft)
		}
	}
}
