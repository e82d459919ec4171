package feishu

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/text/lazyregexp"
)

var areaPattern = lazyregexp.New(`^([A-Z]{0,3})([1-9]\d{0,7})?(:([A-Z]{0,3})([1-9]\d{0,7})?)?$`)

// area is a rectangle of cells. Rows and columns count from 1, and both ends are part of it.
type area struct{ top, left, bottom, right int }

func (a area) String() string {
	return fmt.Sprintf("%s%d:%s%d", formula.ColumnName(a.left), a.top, formula.ColumnName(a.right), a.bottom)
}

func columnNumber(name string) (number int) {
	for _, r := range name {
		number = number*26 + int(r-'A') + 1
	}
	return number
}

// narrow returns the part of a that a range such as A2:D50, B:C, 3:9 or C7 names.
func (a area) narrow(cells string) (area, error) {
	match := areaPattern().FindStringSubmatch(strings.ToUpper(strings.NewReplacer("$", "", " ", "").Replace(cells)))
	if match == nil {
		return area{}, fmt.Errorf("%.40q is not a range like A2:D50", cells)
	}
	if match[3] == "" {
		match[4], match[5] = match[1], match[2]
	}
	top, _ := strconv.Atoi(match[2]) // digits, or none for zero
	bottom, _ := strconv.Atoi(match[5])
	part := area{max(top, 1), max(columnNumber(match[1]), 1), min(cmp.Or(bottom, a.bottom), a.bottom), min(cmp.Or(columnNumber(match[4]), a.right), a.right)}
	if part.top > part.bottom || part.left > part.right {
		return area{}, fmt.Errorf("the range %.40q holds no cell of this sheet, which is %s", cells, a)
	}
	return part, nil
}
