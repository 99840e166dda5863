package main

// #cgo internal CFLAGS: -D__thread=
// static __thread long calls[4];
// static long count_call(void) { return ++calls[1]; }
import "C"

func init() { C.count_call() }
