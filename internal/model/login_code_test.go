package model

import "testing"

func TestALoginCodeIsReadAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]LoginCode{
		"BCDF-GHJK": "BCDF-GHJK", " bcdf ghjk\r\n": "BCDF-GHJK", "\ufeffbcdf–GHJK": "BCDF-GHJK", "BCDFGHJK": "BCDF-GHJK",
		"": "", "BCDF-GHJ": "", "BCDF-GHJKL": "", "BCDA-GHJK": "", "BCé-GHJK": "",
	} {
		if got, err := ParseLoginCode(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	code := NewLoginCode()
	if got, err := ParseLoginCode(string(code)); got != code {
		t.Errorf("%q: got %q, %v", code, got, err)
	}
}
