package db

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"mend/internal/testing/clustertest"
	. "mend/internal/testing/testenv"
)

// sample returns an argument that names the first row that fill makes.
func sample(kind reflect.Type) reflect.Value {
	value := reflect.New(kind).Elem()
	switch {
	case kind == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(noon))
	case kind.Kind() == reflect.String:
		value.SetString("1")
	case kind.Kind() == reflect.Interface:
		value.Set(reflect.ValueOf("1"))
	case value.CanInt():
		value.SetInt(1)
	case kind.Kind() == reflect.Pointer:
		value.Set(sample(kind.Elem()).Addr())
	case kind.Kind() == reflect.Slice:
		value.Set(reflect.Append(value, sample(kind.Elem())))
	case kind.Kind() == reflect.Struct:
		for i := range kind.NumField() {
			// The field of a JSON column stays empty.
			if field := kind.Field(i); field.Name != "V" {
				value.Field(i).Set(sample(field.Type))
			}
		}
	}
	return value
}

// outcome runs a generated query with sample arguments, describes its result, and undoes it.
func outcome(t *testing.T, d *DB, name string) (lines []string, err error) {
	undo := errors.New("undo")
	written := d.Write(t.Context(), func(q *Queries) error {
		method := reflect.ValueOf(q).MethodByName(name)
		args := []reflect.Value{reflect.ValueOf(context.Background())}
		for i := 1; i < method.Type().NumIn(); i++ {
			args = append(args, sample(method.Type().In(i)))
		}
		results := method.Call(args)
		if err, _ = results[len(results)-1].Interface().(error); err != nil || len(results) == 1 {
			return undo
		}
		rows := []reflect.Value{results[0]}
		if results[0].Kind() == reflect.Slice {
			rows = nil
			for _, row := range results[0].Seq2() {
				rows = append(rows, row)
			}
		}
		for _, row := range rows {
			lines = append(lines, string(Must(json.Marshal(row.Interface()))(t)))
		}
		return undo
	})
	Equal(t, errors.Is(written, undo), true)
	// Rows with no ORDER BY may come in any order.
	slices.Sort(lines)
	return lines, err
}

func TestEveryQueryHasTheSameOutcomeOnBoth(t *testing.T) {
	t.Parallel()
	lite, post := open(t), openAt(t, clustertest.NewDatabase(t))
	fill(t, lite)
	Check(t, post.Load(t.Context(), fileOf(t, lite)))
	withRows := 0
	for name := range generatedStatements(t) {
		want, wantErr := outcome(t, lite, name)
		got, err := outcome(t, post, name)
		// A row may break two constraints, and each database reports the one that it checks first.
		const constraintClass = "23"
		code := postgresCode(err)
		if !slices.Equal(got, want) || (err == nil) != (wantErr == nil) || err != nil && !IsMissing(err) && (code == "" || code[:2] != constraintClass) {
			t.Errorf("%s gives %v, %v on PostgreSQL, and %v, %v on SQLite", name, got, err, want, wantErr)
		}
		if len(got) > 0 {
			withRows++
		}
	}
	if withRows < 80 {
		t.Errorf("only %d queries found rows", withRows)
	}
}
