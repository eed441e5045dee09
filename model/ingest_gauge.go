package model

import (
	"math"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// gauge returns a binding's value: those of its groups, combined as its field says.
func (p *pageValues) gauge(bound *binding) float64 {
	if bound.weights != nil {
		return p.weightedGauge(bound)
	}
	var sum, highest, count float64
	newest := 0 // the group with the highest value
	for i, group := range bound.groups {
		v := p.groupValue(bound, group)
		if isUnknown(v) {
			continue
		}
		if v >= highest {
			newest = i
		}
		highest = max(highest, v)
		sum += v
		count++
	}
	switch combine := bound.field.Combine; {
	case count == 0 && len(bound.fallback) > 0:
		return p.sumValues(bound.field, bound.fallback)
	case count == 0:
		return unknown
	case bound.ifNewest != nil:
		return bound.ifNewest[newest]
	case combine == Max:
		return highest
	case combine == Mean, combine == Merged:
		return sum / count
	}
	return sum
}

// groupValue works out a recipe's expression for one group of series, in the field's base unit.
func (p *pageValues) groupValue(bound *binding, group operands) float64 {
	rec, field := bound.recipe, bound.field
	v := p.sumValues(field, group.left)
	switch {
	case isUnknown(v), v == 0 && rec.offAtZero:
		return unknown
	case rec.hasRightSide() && len(group.right) == 0:
		return unknown
	case rec.expression.Operator == expression.Divide:
		v /= p.sumValues(field, group.right)
	case rec.expression.Operator == expression.Multiply:
		for i := range group.right {
			v *= p.sumValues(field, group.right[i:i+1])
		}
	case rec.tally != noTally:
		v = oneIf(rec.tally.counts(v))
	}
	return field.plausible(max(v-rec.less, 0) * rec.scale)
}

func (t tally) counts(value float64) bool {
	switch t {
	case tallyZero:
		return value == 0
	case tallyNonzero:
		return value != 0
	}
	return true
}

// sumValues adds up one side of an expression. It is unknown if any of its series is.
func (p *pageValues) sumValues(field *Field, series []operand) (sum float64) {
	for _, o := range series {
		v := p.values[o.position]
		if o.term.Label != "" {
			v = o.labelNumber
		}
		if field.floorsAtZero && v < 0 {
			v = 0
		}
		if isUnknown(v) || (field.Subject == OfGPU && isGPUBlank(v)) {
			return unknown
		}
		sum += o.term.Sign * v
	}
	return max(sum, 0) // a difference can dip below 0, since its gauges are not read at the same instant
}

// mostOnAGPU holds the most that a GPU's reading in each unit can be.
var mostOnAGPU = map[Unit]float64{Share: 1, Celsius: 200, Watts: 10e3, Hertz: 10e9, Bytes: 1e13, BytesPerSecond: 1e14}

// plausible returns unknown in place of a value that the field cannot have.
func (f *Field) plausible(v float64) float64 {
	const mostShare = 1.1 // a share can pass 1 a little, since its two gauges are not read at the same instant
	if f.Subject == OfGPU {
		if most, bounded := mostOnAGPU[f.Unit]; bounded && v > most {
			return unknown
		}
	}
	switch {
	case f.Unit != Share:
		return v
	case v > mostShare:
		return unknown
	}
	return min(v, 1)
}

// isGPUBlank reports whether a raw value is one of those that DCGM and NVML write for "no reading".
func isGPUBlank(v float64) bool {
	// DCGM has four in a row for each type: blank, not found, not supported and not permitted.
	const int32Blank, floatBlank = 0x7ffffff0, 1 << 47
	isInt32Blank := int32Blank <= v && v <= int32Blank+3
	isFloatBlank := floatBlank <= v && v <= floatBlank+3
	isInt64Blank := v > 9.2e18
	return isInt32Blank || isFloatBlank || isInt64Blank || v == math.MaxUint32
}
