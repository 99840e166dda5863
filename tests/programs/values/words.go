// Lists the words of a value from its memory, as tracer spells them where it knows no type.

package main

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

func wordsOf(t reflect.Type, at unsafe.Pointer) (words []string) {
	switch t.Kind() {
	case reflect.Struct:
		for i := 0; i < t.NumField(); i++ {
			field := t.Field(i)
			words = append(words, wordsOf(field.Type, unsafe.Pointer(uintptr(at)+field.Offset))...)
		}
	case reflect.Array:
		for i := uintptr(0); i < uintptr(t.Len()); i++ {
			words = append(words, wordsOf(t.Elem(), unsafe.Pointer(uintptr(at)+i*t.Elem().Size()))...)
		}
	default:
		unit := uintptr(t.Align())
		for done := uintptr(0); done < t.Size(); done += unit {
			var word uint64
			copy((*[8]byte)(unsafe.Pointer(&word))[:unit], (*[24]byte)(at)[done:done+unit])
			words = append(words, strings.Replace(fmt.Sprintf("raw(%#x)", word), "(0x0)", "(0)", 1))
		}
	}
	return words
}

func sayWords(name string, pointers ...interface{}) {
	values := []string{name}
	for _, pointer := range pointers {
		v := reflect.ValueOf(pointer)
		values = append(values, strings.Join(wordsOf(v.Type().Elem(), unsafe.Pointer(v.Pointer())), ", "))
	}
	fmt.Println(strings.Join(values, "\t"))
}
