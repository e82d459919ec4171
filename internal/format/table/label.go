package table

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"skillgate/internal/format/formula"
)

// label says how much a row's words suggest a total. They are evidence, and never decide alone.
type label uint8

const (
	noLabel label = iota
	// mentionsTotal is "North Total", but also "Colgate Total".
	mentionsTotal
	// headsTotal is "Total North" or "华北合计", but also "Total Wine".
	headsTotal
	// onlyTotal is "Total", "Grand total (EUR)" or "合计".
	onlyTotal
)

const maxLabelBytes = 80

// A total in a language that these words lack is found by its arithmetic.
var (
	totalWords = strings.Fields("total totals totale totaal totalt totaux subtotal subtotals subtotale subtotaal sum summe somme gesamt gesamtsumme " +
		"gesamtbetrag gesamtergebnis insgesamt zwischensumme итого всего разом razem celkem összesen toplam yhteensä jumlah tổng σύνολο المجموع الإجمالي รวม " +
		"totali итог всього общо укупно ukupno skupaj spolu łącznie ogółem kokku samtals جمع مجموع कुल jumla")
	// sumWords hint at a total where they stand alone, but are as often the name of a row of data.
	sumWords = strings.Fields("all overall net netto gross brutto world worldwide nationwide suma soma somma summa viso tot ttl σ ialt סהכ 全部 全国 全体 全體 累计 净额")
	// closingWords are a reason to ask about a large last row, and no more: they are also a status, or the last payment.
	closingWords = strings.Fields("balance amountdue balancedue topay ytd zusammen ensemble išviso 全公司 全年 应付金额 余额")
	// partWords start the label of a row whose figures the row above includes.
	partWords = []string{"of which", "thereof", "davon", "darunter", "dont", "di cui", "waarvan", "de los cuales", "в том числе", "в т ч", "其中", "うち", "内訳"}
	// totalEndings are of scripts that put no space between words.
	totalEndings = strings.Fields("合计 总计 小计 共计 汇总 合計 總計 小計 総計 集計 합계 총계 소계")
	// totalStems and totalSuffixes are found within words, as in Nettobetrag and Teilsumme, and periodWords name what several months add up to.
	// They count only where the arithmetic agrees.
	totalStems    = slices.Concat(totalEndings, strings.Fields("gesamt netto zwischen итог součet összeg toplam yhteensä 季度 半年 四半期 税前 不含税 未税 税抜"))
	totalSuffixes = strings.Fields("total totaal summe summa")
	periodWords   = strings.Fields("q1 q2 q3 q4 h1 h2 quarter quartal trimestre квартал halbjahr ytd")
	taxWords      = strings.Fields("vat tax taxes gst hst pst qst cgst sgst igst mwst ust tva iva btw moms mva alv dph pvn pvm pdv kdv áfa ppn ндс пдв φπα 부가세")
	// qualifiers add nothing to a total's label.
	qualifiers     = strings.Fields("grand sub sous gran general général geral overall all amount cộng")
	averageWords   = strings.Fields("average avg mean durchschnitt mittelwert moyenne promedio média среднее 平均 平均值 平均分 평균")
	statisticWords = strings.Fields("median count anzahl 中位数 计数 笔数 人数 min max minimum maximum highest lowest 最大值 最小值 最高 最低 最高分 最低分")
	// carryWords label the sum so far, at the foot of a page and at the head of the next.
	carryWords = strings.Fields("carriedforward broughtforward balancecarriedforward balancebroughtforward cf bf balancecf balancebf übertrag report àreporter " +
		"riporto sumaysigue transporte 过次页 承前页 承上页 转下页 次頁繰越 前頁繰越")
)

// labelWords returns a short text's words in lower case, without a remark in brackets.
func labelWords(v formula.Value) []string {
	if v.Kind != formula.Text || len(v.Text) > maxLabelBytes {
		return nil
	}
	text := strings.ToLower(width.Fold.String(v.Text))
	if bracket := strings.IndexAny(text, "(["); bracket > 0 {
		text = text[:bracket]
	}
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r) })
}

// label returns the row's strongest label, and its other words, which may name a group.
func (r Row) label() (strongest label, group string) {
	for _, v := range r.Values {
		if !strings.ContainsFunc(v.Text, unicode.IsLetter) {
			continue
		}
		if found, rest := labelOf(labelWords(v)); found > strongest {
			strongest, group = found, rest
		}
	}
	return strongest, group
}

func labelOf(words []string) (label, string) {
	isTotal := func(word string) bool { return slices.Contains(totalWords, word) }
	if at := slices.IndexFunc(words, isTotal); at >= 0 {
		rest := strings.Join(slices.DeleteFunc(words, func(word string) bool { return isTotal(word) || slices.Contains(qualifiers, word) }), "")
		switch {
		case rest == "":
			return onlyTotal, ""
		case at == 0:
			return headsTotal, rest
		}
		return mentionsTotal, rest
	}
	unspaced := strings.Join(words, "") // 合 计 is often spread out to fill its cell
	for _, ending := range totalEndings {
		switch before, after, found := strings.Cut(unspaced, ending); {
		case found && before+after == "":
			return onlyTotal, ""
		case found && (before == "" || after == ""):
			return headsTotal, before + after
		}
	}
	if slices.Contains(sumWords, unspaced) {
		return mentionsTotal, unspaced
	}
	return noLabel, ""
}

func isOnlyTotal(text string) bool {
	found, _ := labelOf(labelWords(TextValue(text)))
	return found == onlyTotal
}

// mentionsAverage reports whether a text of the row is like "North Average" or "华北平均".
func (r Row) mentionsAverage() bool {
	return slices.ContainsFunc(r.Values, func(v formula.Value) bool {
		return slices.ContainsFunc(labelWords(v), func(word string) bool {
			return slices.Contains(averageWords, word) || strings.Contains(word, "平均")
		})
	})
}

// isPart reports whether a row's first text starts as "of which" does.
func (r Row) isPart() bool {
	i := slices.IndexFunc(r.Values, func(v formula.Value) bool { return v.Kind == formula.Text })
	if i < 0 {
		return false
	}
	text := strings.Join(labelWords(r.Values[i]), " ")
	return slices.ContainsFunc(partWords, func(start string) bool {
		rest, found := strings.CutPrefix(text, start)
		return found && (rest == "" || rest[0] == ' ' || start == "其中")
	})
}

// says reports whether one of the row's cells has just these words, without their spaces.
func (r Row) says(texts ...string) bool {
	return slices.ContainsFunc(r.Values, func(v formula.Value) bool {
		words := labelWords(v)
		return len(words) > 0 && slices.Contains(texts, strings.Join(words, ""))
	})
}

func (r Row) has(kind formula.Kind) bool {
	return slices.ContainsFunc(r.Values, func(v formula.Value) bool { return v.Kind == kind })
}
