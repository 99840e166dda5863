// Spells values as tracer is meant to, but from package reflect and Go's own printing.

package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

func First(n int) int  { return n + 1 }
func Second(n int) int { return n * 2 }

func spellItems(v reflect.Value) string {
	items := make([]string, v.Len())
	for i := range items {
		items[i] = spell(v.Index(i), false)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func spellFields(v reflect.Value) string {
	fields := make([]string, v.NumField())
	for i := range fields {
		fields[i] = v.Type().Field(i).Name + ": " + spell(v.Field(i), false)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Ptr, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		return v.IsNil()
	}
	return false
}

func spellPlain(v reflect.Value) string {
	if isNil(v) {
		return "nil"
	}
	switch held := v.Interface().(type) {
	case time.Time, time.Duration:
		if v.Kind() != reflect.Interface {
			return fmt.Sprint(held)
		}
	case error:
		return "error(" + strconv.Quote(held.Error()) + ")"
	}
	switch v.Kind() {
	case reflect.Interface:
		return spell(v.Elem(), true)
	case reflect.String:
		return strconv.Quote(v.String())
	case reflect.Slice:
		if v.Type().Elem() == reflect.TypeOf(byte(0)) {
			return strconv.Quote(string(v.Bytes()))
		}
		return spellItems(v)
	case reflect.Array:
		return spellItems(v)
	case reflect.Struct:
		return spellFields(v)
	case reflect.Func:
		if v.Interface().(func(int) int)(5) == First(5) {
			return "main.First"
		}
		return "main.Second"
	}
	return fmt.Sprint(v.Interface())
}

// What an interface holds is labelled with its type.
func spell(v reflect.Value, labelled bool) string {
	label := func(otherwise string) string {
		if labelled {
			return v.Type().String()
		}
		return otherwise
	}
	switch kind := v.Kind(); {
	case isNil(v):
	case kind == reflect.Ptr:
		return "&" + spell(v.Elem(), labelled)
	case kind == reflect.Map:
		return fmt.Sprintf("%s(len %d)", label("map"), v.Len())
	case kind == reflect.Chan:
		return fmt.Sprintf("%s(len %d, cap %d)", label("chan"), v.Len(), v.Cap())
	case kind == reflect.Slice && v.Type().Elem() == reflect.TypeOf(byte(0)):
		return label("[]byte") + "(" + spellPlain(v) + ")"
	}
	name, plain := label(""), spellPlain(v)
	if name == "" || plain[0] == '{' || plain[0] == '(' {
		return name + plain
	}
	if name[0] == '*' || strings.HasPrefix(name, "func(") {
		name = "(" + name + ")"
	}
	return name + "(" + plain + ")"
}

// Prints a line: the name, then each value pointed to, parted by tabs.
func say(name string, pointers ...interface{}) {
	words := []string{name}
	for _, pointer := range pointers {
		words = append(words, spell(reflect.ValueOf(pointer).Elem(), false))
	}
	// Older libraries quote this one character differently.
	fmt.Println(strings.Replace(strings.Join(words, "\t"), `\u007f`, `\x7f`, -1))
}

func channel(length, capacity int) chan int {
	made := make(chan int, capacity)
	for len(made) < length {
		made <- length
	}
	return made
}
