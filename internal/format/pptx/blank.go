package pptx

import (
	"fmt"
	"strings"

	"skillgate/internal/format/ooxml"
)

const (
	colourMap = `<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" ` +
		`accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>`
	emptyParagraph = `<a:p><a:endParaRPr/></a:p>`
	slideNumber    = `<a:p><a:fld id="{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}" type="slidenum"><a:rPr/><a:t>%d</a:t></a:fld></a:p>`
)

// points makes a box of lengths in points. The blank slide is 960 by 540.
func points(x, y, width, height int) box {
	return box{x * point, y * point, width * point, height * point}
}

func background(colour string) string {
	return `<p:bg><p:bgPr>` + fill(colour) + `<a:effectLst/></p:bgPr></p:bg>`
}

func rule(id int, place box, colour string) string {
	return shape(id, "Rule", "", place.rectangle()+fill(colour)+`<a:ln><a:noFill/></a:ln>`, "")
}

// font writes the default look of a level's text. family is mj for headings, or mn.
func font(size int, bold bool, colour, family string) string {
	return fmt.Sprintf(`<a:defRPr sz="%d" b="%t">%s<a:latin typeface="+%s-lt"/><a:ea typeface="+%[4]s-ea"/><a:cs typeface="+%[4]s-cs"/></a:defRPr>`, size*100, bold, fill(colour), family)
}

// frame starts the text of a master's or layout's placeholder.
func frame(anchor, firstLevel string) string {
	return `<a:bodyPr lIns="0" rIns="0" anchor="` + anchor + `"><a:normAutofit/></a:bodyPr><a:lstStyle>` + firstLevel + `</a:lstStyle>`
}

func master() string {
	var levels strings.Builder
	for i, size := range []int{24, 20, 18, 16, 16} {
		fmt.Fprintf(&levels, `<a:lvl%dpPr marL="%d" indent="%d" algn="l"><a:spcBef><a:spcPts val="%d"/></a:spcBef><a:buClr><a:schemeClr val="accent1"/></a:buClr>`+
			`<a:buFont typeface="Arial"/><a:buChar char="%s"/>%s</a:lvl%[1]dpPr>`, i+1, (i+1)*indent, -indent, 1000/min(i+1, 2), []string{"•", "–"}[i%2], font(size, false, "tx1", "mn"))
	}
	return `<p:sldMaster ` + namespaces + `><p:cSld>` + background("bg1") + shapeTree(
		shape(2, "Title", `<p:ph type="title"/>`, points(60, 24, 840, 70).rectangle(), frame("b", "")+emptyParagraph),
		shape(3, "Text", `<p:ph type="body" idx="1"/>`, points(60, 120, 840, 376).rectangle(), frame("t", "")+emptyParagraph),
		shape(4, "Number", `<p:ph type="sldNum" idx="4"/>`, points(820, 502, 80, 24).rectangle(),
			frame("ctr", `<a:lvl1pPr algn="r">`+font(12, false, "accent6", "mn")+`</a:lvl1pPr>`)+fmt.Sprintf(slideNumber, 1)),
		rule(5, points(60, 98, 56, 3), "accent1"),
	) + `</p:cSld>` + colourMap +
		`<p:sldLayoutIdLst><p:sldLayoutId id="2147483649" r:id="rId1"/><p:sldLayoutId id="2147483650" r:id="rId2"/></p:sldLayoutIdLst>` +
		`<p:txStyles><p:titleStyle><a:lvl1pPr algn="l"><a:buNone/>` + font(32, true, "tx2", "mj") + `</a:lvl1pPr></p:titleStyle>` +
		`<p:bodyStyle>` + levels.String() + `</p:bodyStyle><p:otherStyle/></p:txStyles></p:sldMaster>`
}

func coverLayout() string {
	return `<p:sldLayout ` + namespaces + ` type="title" showMasterSp="0"><p:cSld name="Title Slide">` + background("tx2") + shapeTree(
		shape(2, "Title", `<p:ph type="ctrTitle"/>`, points(90, 120, 780, 160).rectangle(), frame("b", `<a:lvl1pPr>`+font(44, true, "bg1", "mj")+`</a:lvl1pPr>`)+emptyParagraph),
		shape(3, "Subtitle", `<p:ph type="subTitle" idx="1"/>`, points(90, 312, 780, 150).rectangle(),
			frame("t", `<a:lvl1pPr marL="0" indent="0"><a:buNone/>`+font(22, false, "bg2", "mn")+`</a:lvl1pPr>`)+emptyParagraph),
		rule(4, points(90, 293, 90, 4), "accent2"),
	) + `</p:cSld></p:sldLayout>`
}

func contentLayout() string {
	return `<p:sldLayout ` + namespaces + ` type="obj"><p:cSld name="Title and Content">` + shapeTree(
		shape(2, "Title", `<p:ph type="title"/>`, "", "<a:bodyPr/>"+emptyParagraph),
		shape(3, "Content", `<p:ph idx="1"/>`, "", "<a:bodyPr/>"+emptyParagraph),
		shape(4, "Number", `<p:ph type="sldNum" idx="12"/>`, "", "<a:bodyPr/>"+fmt.Sprintf(slideNumber, 1)),
	) + `</p:cSld></p:sldLayout>`
}

func notesMaster() string {
	return `<p:notesMaster ` + namespaces + `><p:cSld>` + shapeTree(
		shape(2, "Slide", `<p:ph type="sldImg" idx="2"/>`, points(54, 72, 432, 243).rectangle(), ""),
		shape(3, "Notes", `<p:ph type="body" idx="1"/>`, points(54, 340, 432, 320).rectangle(), "<a:bodyPr/>"+emptyParagraph),
	) + `</p:cSld>` + colourMap + `</p:notesMaster>`
}

func theme() string {
	var colours strings.Builder
	for pair := range strings.FieldsSeq("dk1:22272E lt1:FFFFFF dk2:1F3A5F lt2:EEF2F6 accent1:2F6DB5 accent2:E8963A accent3:3C9A78 accent4:C4504A " +
		"accent5:7B62B0 accent6:737D89 hlink:0563C1 folHlink:7B62B0") {
		name, value, _ := strings.Cut(pair, ":")
		fmt.Fprintf(&colours, `<a:%s><a:srgbClr val="%s"/></a:%[1]s>`, name, value)
	}
	const faces = `<a:latin typeface="Calibri"/><a:ea typeface="Microsoft YaHei"/><a:cs typeface=""/>`
	fills := strings.Repeat(fill("phClr"), 3) // each list must have three
	return `<a:theme ` + namespaces + ` name="Plain"><a:themeElements><a:clrScheme name="Plain">` + colours.String() + `</a:clrScheme>` +
		`<a:fontScheme name="Plain"><a:majorFont>` + faces + `</a:majorFont><a:minorFont>` + faces + `</a:minorFont></a:fontScheme>` +
		`<a:fmtScheme name="Plain"><a:fillStyleLst>` + fills + `</a:fillStyleLst><a:lnStyleLst>` + strings.Repeat(`<a:ln w="12700">`+fill("phClr")+`</a:ln>`, 3) +
		`</a:lnStyleLst><a:effectStyleLst>` + strings.Repeat(`<a:effectStyle><a:effectLst/></a:effectStyle>`, 3) + `</a:effectStyleLst>` +
		`<a:bgFillStyleLst>` + fills + `</a:bgFillStyleLst></a:fmtScheme></a:themeElements></a:theme>`
}

// blank is the template of a deck that is given none.
func blank() (*ooxml.Package, error) {
	const main, masterPart, themePart = "ppt/presentation.xml", "ppt/slideMasters/slideMaster1.xml", "ppt/theme/theme1.xml"
	override := func(name, kind string) string {
		return `<Override PartName="/` + name + `" ContentType="` + kind + `"/>`
	}
	types := override(masterPart, typePrefix+"slideMaster+xml") + override(themePart, themeType) + override("ppt/presProps.xml", typePrefix+"presProps+xml")
	parts := []ooxml.Part{
		ooxml.Relations{{ID: "rId1", Type: "officeDocument", Target: main}}.Part(""),
		ooxml.XMLPart(main, `<p:presentation `+namespaces+`><p:sldMasterIdLst><p:sldMasterId id="2147483648" r:id="rId1"/></p:sldMasterIdLst>`+
			`<p:sldSz cx="12192000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/></p:presentation>`),
		ooxml.Relations{
			{ID: "rId1", Type: "slideMaster", Target: "slideMasters/slideMaster1.xml"}, {ID: "rId2", Type: "theme", Target: "theme/theme1.xml"},
			{ID: "rId3", Type: "presProps", Target: "presProps.xml"},
		}.Part(main),
		ooxml.XMLPart("ppt/presProps.xml", `<p:presentationPr `+namespaces+`/>`),
		ooxml.XMLPart(masterPart, master()),
		ooxml.Relations{
			{ID: "rId1", Type: "slideLayout", Target: "../slideLayouts/slideLayout1.xml"}, {ID: "rId2", Type: "slideLayout", Target: "../slideLayouts/slideLayout2.xml"},
			{ID: "rId3", Type: "theme", Target: "../theme/theme1.xml"},
		}.Part(masterPart),
		ooxml.XMLPart(themePart, theme()),
	}
	for i, markup := range []string{coverLayout(), contentLayout()} {
		name := fmt.Sprintf("ppt/slideLayouts/slideLayout%d.xml", i+1)
		types += override(name, typePrefix+"slideLayout+xml")
		parts = append(parts, ooxml.XMLPart(name, markup), ooxml.Relations{{ID: "rId1", Type: "slideMaster", Target: "../slideMasters/slideMaster1.xml"}}.Part(name))
	}
	return ooxml.Repack(nil, append(parts, ooxml.ContentTypes(types)))
}
