/* The binary parts of a uftrace.data directory, for its reader and its writer. */
#pragma once

#include <stdint.h>

#define UFTRACE_MAGIC "Ftrace!"
#define UFTRACE_VERSION 4
#define LITTLE_ENDIAN_DATA 1
#define CLASS_64_BIT 2

enum feature {
	FEATURE_SESSIONS = 1 << 1,
	FEATURE_KERNEL = 1 << 2,
	FEATURE_VALUES = 1 << 3 | 1 << 4,
	FEATURE_RELATIVE_SYMBOLS = 1 << 5,
	FEATURE_MAX_STACK = 1 << 6,
	FEATURE_EVENTS = 1 << 7,
	FEATURE_SYMBOL_SIZES = 1 << 12,
};

/* Starts the file `info`. */
struct info_header {
	char magic[8];
	uint32_t version;
	uint16_t size;
	uint8_t endian, class;
	uint64_t features, sections;
	uint16_t max_stack, unused[3];
};

#define RECORD_MAGIC 5
#define DEPTHS 1024 /* a record holds its depth modulo this */

enum record_type {
	RECORD_ENTRY,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_EVENT,
};

/* Plus an enum gauge. Such an event's payload is that gauge's values, eight bytes each. */
#define EVENT_ID_OF_READ 100001
#define EVENT_ID_OF_DIFFERENCE 100003

/* Of a thread's TID.dat. */
struct stored_record {
	uint64_t time;
	uint64_t type : 2, has_payload : 1, magic : 3, depth : 10, address : 48;
};
