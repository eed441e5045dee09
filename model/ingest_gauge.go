package model

// gauge combines the readings of a gauge's series as its field says.
func (p pageValues) gauge(bound *binding) float64 {
	var sum, most, count, listed float64
	for i, group := range bound.groups {
		v := p.groupReading(bound, group)
		if isUnknown(v) {
			continue
		}
		if bound.listed != nil && v >= most {
			listed = bound.listed[i]
		}
		sum, most, count = sum+v, max(most, v), count+1
	}
	switch combine := bound.field.Combine; {
	case count == 0 && len(bound.fallback) > 0:
		return p.reading(bound.field, bound.fallback)
	case count == 0:
		return unknown
	case bound.listed != nil:
		return listed
	case combine == Max:
		return most
	case combine == Mean, combine == Merged:
		return sum / count
	}
	return sum
}

func (p pageValues) groupReading(bound *binding, group operands) float64 {
	src, field := bound.source, bound.field
	v := p.reading(field, group.left)
	switch operator := src.expression.Operator; {
	case isUnknown(v), operator != 0 && len(group.right) == 0, v == 0 && src.offAtZero:
		return unknown
	case operator == '/':
		v /= p.reading(field, group.right)
	case operator == '*':
		for j := range group.right {
			v *= p.reading(field, group.right[j:j+1])
		}
	case src.tally == "zero" && v > 0, src.tally == "nonzero" && v == 0:
		v = 0
	case src.tally != "":
		v = 1
	}
	v *= src.scale
	if most, bounded := mostPlausible[field.Unit]; bounded && field.Subject == OfGPU && v > most {
		return unknown
	}
	const mostOvershoot = 1.1 // a share's two gauges are not read at the same instant
	if field.Unit == Share && v > mostOvershoot {
		return unknown
	} else if field.Unit == Share {
		return min(v, 1)
	}
	return v
}

func (p pageValues) reading(field *Field, operands []operand) (sum float64) {
	for _, o := range operands {
		v := p.values[o.at]
		if o.term.Label != "" {
			v = o.told
		}
		if field.floorsAtZero && v < 0 {
			v = 0
		}
		if isUnknown(v) || field.Subject == OfGPU && isBlank(v) {
			return unknown
		}
		sum += o.term.Sign * v
	}
	return max(sum, 0) // two gauges are not read at the same instant
}
