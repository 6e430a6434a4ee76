package model

import (
	"crypto/rand"
	"math/big"
	"strings"
	"time"
	"unicode"
)

// A LoginCode is what a terminal shows and its person types into a browser, such as "BCDF-GHJK".
type LoginCode string

const (
	// loginCodeLetters has no vowels, so a code spells no word, and no digits to mistake for letters.
	loginCodeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	loginCodeLength  = 8
)

// NewLoginCode returns a random code.
func NewLoginCode() LoginCode {
	letters := make([]byte, loginCodeLength)
	for i := range letters {
		n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(loginCodeLetters)))) // rand.Reader never fails
		letters[i] = loginCodeLetters[n.Int64()]
	}
	return withDash(string(letters))
}

func withDash(letters string) LoginCode {
	return LoginCode(letters[:loginCodeLength/2] + "-" + letters[loginCodeLength/2:])
}

// ParseLoginCode reads a code in either case, with any spaces and dashes.
func ParseLoginCode(text string) (LoginCode, error) {
	letters := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Dash, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, text)
	if len(letters) != loginCodeLength || strings.Trim(letters, loginCodeLetters) != "" {
		return "", Invalid.Errorf("a code is eight consonants, such as BCDF-GHJK")
	}
	return withDash(letters), nil
}

// A KeyRequest is a terminal's request to register its key, as the person who is asked to confirm it sees it.
type KeyRequest struct {
	Code        LoginCode
	Fingerprint string
	// Machine is what the terminal calls itself. Nothing checks it.
	Machine string
	// Address is the network address that the request came from.
	Address string
	AskedAt time.Time
	// Known is set if the person has this key already.
	Known bool
}
