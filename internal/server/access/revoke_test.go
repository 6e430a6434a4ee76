package access

import (
	"testing"

	"mend/internal/model"
	. "mend/internal/testing/testenv"
)

func TestARevocationConcernsOnlyItsHolders(t *testing.T) {
	t.Parallel()
	ada := Actor{Account: model.Account{Name: "ada"}, OrgID: "acme"}
	adasCI := ada
	adasCI.Limit = new(Limit)
	for whose, want := range map[Holders][2]bool{
		Everyone:               {true, true},
		ada.Self():             {true, true},
		LimitedHolders:         {false, true},
		Person("acme", "bob"):  {false, false},
		Person("other", "ada"): {false, false},
	} {
		Equal(t, [2]bool{whose.include(ada), whose.include(adasCI)}, want)
	}
}
