package main

/*
#include <malloc.h>

static void grow_heap_by(int bytes) {
#ifdef M_TOP_PAD
	mallopt(M_TOP_PAD, bytes);
#endif
}
*/
import "C"

// heapStep is how much glibc takes from the system at a time. With its own 128 KiB,
// DuckDB's buffers are given back and faulted in again for every row group.
const heapStep = 16 << 20

func init() { C.grow_heap_by(heapStep) }
