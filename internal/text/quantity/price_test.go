package quantity

import "testing"

func TestPricesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]Price{
		"2.5": {Amount: 2.5}, "0": {}, "2,50": {Amount: 2.5}, "0,125": {Amount: 0.125}, "2.5/h": {Amount: 2.5}, "3 per hour": {Amount: 3},
		"$2.50": {Amount: 2.5, Currency: "$"}, "USD 2.50/H": {Amount: 2.5, Currency: "$"}, "2,50\u00a0€": {Amount: 2.5, Currency: "€"},
		"1,234.50": {Amount: 1234.5}, "1.234,50": {Amount: 1234.5}, "1 234,50 CHF": {Amount: 1234.5, Currency: "CHF"},
	} {
		if got, err := ParsePrice(text, "hour", "h"); got != want || err != nil {
			t.Errorf("%q is %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "free", "-1", "NaN", "1e3", "1,250", ".50", "2/month", "12¢", "1.2.3", "2k", "2/kWh"} {
		if got, err := ParsePrice(text, "hour", "h"); err == nil {
			t.Errorf("%q passed for %v", text, got)
		}
	}
}
