package version

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAStoredAnswerHoldsUntilTheProgramChanges(t *testing.T) {
	p := Program{Path: filepath.Join(t.TempDir(), "agent"), Cache: t.TempDir()}
	sample, err := os.ReadFile("../../../fixtures/contract/testdata/stored/versions/sample.json")
	err = errors.Join(err, os.WriteFile(p.Path, nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file  string
		age   time.Duration
		holds bool
	}{{p.file(), time.Hour, true}, {p.file(), 2 * lifetime, false}, {"another", time.Hour, false}} {
		filled := strings.NewReplacer("@FILE@", c.file, "@NOW@",
			time.Now().Add(-c.age).Format(time.RFC3339)).Replace(string(sample))
		if err := os.WriteFile(p.cacheFile(), []byte(filled), 0o600); err != nil {
			t.Fatal(err)
		}
		if version, holds := p.Cached(); holds != c.holds || version != "2.1.286" {
			t.Errorf("%+v: got %q, %v", c, version, holds)
		}
	}
}
