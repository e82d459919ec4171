package chart

import (
	"cmp"
	"fmt"
	"slices"
)

// minLabelledShare is the smallest slice that has room for its percentage.
const minLabelledShare = 0.035

type slice struct {
	label string
	value float64
}

// slices returns the rows above zero. If there are more than colours, the smallest become one.
func (c Chart) slices() (parts []slice, total float64) {
	for i, value := range c.Series[0].Values {
		if value > 0 {
			parts, total = append(parts, slice{c.Labels[i], value}), total+value
		}
	}
	if len(parts) <= len(palette) {
		return parts, total
	}
	slices.SortStableFunc(parts, func(a, b slice) int { return cmp.Compare(b.value, a.value) })
	kept := len(palette) - 1
	rest := slice{label: fmt.Sprintf("… (+%d)", len(parts)-kept)}
	for _, part := range parts[kept:] {
		rest.value += part.value
	}
	return append(parts[:kept], rest), total
}

func (c Chart) drawPie(page *canvas, area box) {
	const rowHeight = lineHeight * 1.4
	parts, total := c.slices()
	radius := min(area.height()/2-gap, area.width()/4)
	centre := point{area.left + radius + gap, area.top + area.height()/2}
	legend := point{centre.x + radius + 2*lineHeight, centre.y - rowHeight*float64(len(parts)-1)/2}
	page.text(page.clip(c.Series[0].Name, labelSize, area.right-legend.x), point{area.right, legend.y - rowHeight}, labelSize, muted, alignRight)
	turn := 0.0
	for i, part := range parts {
		share := part.value / total
		percent, value := fmt.Sprintf("%.1f%%", share*100), c.valueLabel(part.value)
		page.sector(palette[i], centre, radius, turn, turn+share)
		if share >= minLabelledShare {
			page.text(percent, around(centre, radius*0.76, turn+share/2), labelSize, white, alignCentre)
		}
		turn += share

		at, valuesEnd := point{legend.x, legend.y + rowHeight*float64(i)}, area.right
		if c.Unit != "%" {
			page.text(percent, point{area.right, at.y}, labelSize, muted, alignRight)
			valuesEnd -= labelSize * 4.5
		}
		page.swatch(at, palette[i])
		at.x += labelSize * 1.3
		page.text(value, point{valuesEnd, at.y}, labelSize, ink, alignRight)
		page.text(page.clip(part.label, labelSize, valuesEnd-page.measure(value, labelSize)-gap-at.x), at, labelSize, ink, alignLeft)
	}
	for _, part := range parts {
		if turn += part.value / total; len(parts) > 1 {
			page.line(white, 3, centre, around(centre, radius+1, turn))
		}
	}
}
