package quantity

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Price is an amount of money, and the currency that was written beside it, if any.
type Price struct {
	Amount   float64
	Currency string
}

const currencyText = `([a-z]{0,2}\p{Sc}|[a-z]{3}|kr|zł)?`

var (
	priceText  = regexp.MustCompile(`^` + currencyText + `([\d.,]*\d)` + currencyText + `(?:(?:/|per)([a-z/-]+))?$`)
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+\.\d+$`)
	groupedDot = regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+,\d+$`)
	ambiguous  = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	signs      = map[string]string{"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "cny": "¥", "inr": "₹"}
)

// ParsePrice reads 2.5, $2.50, 2,50 € or 2.5/h. What the price is for may follow it, in one of some spellings.
func ParsePrice(text string, per ...string) (Price, error) {
	match := priceText.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if match == nil {
		return Price{}, fmt.Errorf("write an amount of 0 or more, such as 2.50, '$2.50' or 2,50/%s", per[0])
	}
	digits, currency, unit := match[2], match[1]+match[3], match[4]
	switch {
	case unit != "" && !slices.Contains(per, unit):
		return Price{}, fmt.Errorf("it must be the price of one %s; convert it", per[0])
	case currency == "¢" || currency == "cts":
		return Price{}, errors.New("write it in whole units of the currency, such as 0.12")
	case digits[0] == '.':
		// A shell turns an unquoted $2.50 into .50.
		return Price{}, fmt.Errorf("write 0%s if that is meant; a price with $ needs 'single quotes' in a shell", digits)
	case ambiguous.MatchString(digits):
		return Price{}, fmt.Errorf("its comma can be read in two ways; write %s or %s",
			strings.ReplaceAll(digits, ",", ""), strings.ReplaceAll(digits, ",", "."))
	case grouped.MatchString(digits):
		digits = strings.ReplaceAll(digits, ",", "")
	case groupedDot.MatchString(digits):
		digits = strings.ReplaceAll(digits, ".", "")
	}
	const most = 1e12
	amount, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	if err != nil || amount > most {
		return Price{}, errors.New("write an amount such as 2.50, with nothing between its thousands")
	}
	if sign := signs[currency]; sign != "" {
		currency = sign
	}
	return Price{Amount: amount, Currency: strings.ToUpper(currency)}, nil
}
