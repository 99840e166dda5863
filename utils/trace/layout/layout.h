/* The layout of a trace on disk, as doc/format.md describes it. Numbers are little-endian. */
#pragma once

#include <stdint.h>

#define FORMAT_VERSION 1
#define HEADER_FILE "header"
#define DATA_FILE "data"
#define INDEX_FILE "index"

/* Marks a folder of traces from one run of several test programs, and names that run. */
#define SUITE_FILE ".suite"

#define MAX_FUNCTIONS (1U << 22) /* and as many processes, locations and texts */
#define MAX_IDS_PER_BYTE 16	 /* of the data file: more tasks or functions are not believed */
#define MAX_BLOCK_RECORDS (1U << 17)
#define MAX_STREAM_SIZE (1U << 25)
#define MAX_PAYLOAD_SIZE (1U << 23) /* of one call's values, or one description */

#define FILE_MAGIC "tracer\n"

/* Written when recording starts, and again in place when it ends: that needs no free space. */
struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t finished;
	uint64_t end;	     /* time */
	uint64_t data_size;  /* when finished */
	uint64_t lost_calls; /* after storing stopped */
	uint32_t stop_cause; /* an errno, EFBIG for the size limit; 0 if it never stopped */
	uint32_t reserved[3];
	uint64_t checksum;
};

enum chunk_kind {
	CHUNK_DESCRIPTIONS = 1,
	CHUNK_TASKS,
	CHUNK_CATALOGUE,
	CHUNK_CHECKPOINT, /* a block that lists the open calls */
	CHUNK_CALLS,	  /* a block */
};

enum chunk_flag {
	CHUNK_SECTION = 1 << 0, /* reading can start at this block */
	CHUNK_UNTIMED = 1 << 1, /* times are ticks of a counter, which only give an order */
	CHUNK_EXCERPT = 1 << 2, /* the ring had dropped the start of the recording */
	CHUNK_HAS_WAITS = 1 << 3,
	CHUNK_BIT_MARKS = 1 << 4, /* no record has a delay, and each mark is stored as one bit */
};

#define CHUNK_MAGIC 0x6b6e68f7

/* The data file is a run of chunks; the index file is a copy of their headers. */
struct chunk_header {
	uint32_t magic;
	uint8_t kind, flags;
	uint16_t reserved;
	uint64_t offset;    /* of this header in the data file */
	uint32_t size;	    /* of the streams that follow */
	uint32_t block;	    /* its number, from 1 */
	uint64_t low, high; /* a block's times, or the ids of tasks */
	union {
		struct {
			uint32_t oldest; /* the first block with a call that ends here, or 0 */
			uint32_t calls;	 /* entered in this block */
		};
		struct {
			uint32_t low_goid, high_goid; /* of tasks, at most UINT32_MAX */
		};
	};
	uint32_t functions, tasks; /* the highest ids so far */
	uint64_t checksum;
};

/* The bytes that follow are a zstd frame, unless the two sizes are equal. */
struct stream_header {
	uint32_t stored_size, size;
	uint64_t checksum;
};

_Static_assert(sizeof(struct file_header) == 64 && sizeof(struct chunk_header) == 64 &&
		       sizeof(struct stream_header) == 16,
	       "the format has no padding");

enum block_stream {
	STREAM_CLOSINGS, /* the ends of calls that were entered in earlier blocks */
	STREAM_SEGMENTS, /* which task each run of records belongs to */
	STREAM_MARKS,	 /* a byte a record: its delay since the task's last, and HAS_CODE */
	STREAM_CODES,	 /* 16 bits for each record but a plain return */
	STREAM_EXTRAS,	 /* long delays and payloads */
	BLOCK_STREAMS,
};

#define HAS_CODE 1
#define DELAY_SHIFT 1
#define LONG_DELAY 127

/* A code between CODE_RETURN and FIRST_PAYLOAD_CODE is an entry to the function of that id. */
enum record_code {
	CODE_RETURN = 0,
	FIRST_PAYLOAD_CODE = 0xff00,
	CODE_ENTER = FIRST_PAYLOAD_CODE,
	CODE_EXIT,
	CODE_RESUME,		    /* in a checkpoint: one open call */
	CODE_EVENT = 0xff40,	    /* plus an event_kind */
	CODE_HIDDEN_EVENT = 0xff80, /* likewise: the recording's filter hid it */
};

enum description_kind {
	DESCRIBE_PROCESS = 1,
	DESCRIBE_FUNCTION,
	DESCRIBE_LOCATION,
	DESCRIBE_TEXT,
	DESCRIBE_ATTACHMENT,
	DESCRIBE_FACT,
	DESCRIBE_CAVEAT,
	DESCRIBE_CALLED, /* the function's first call is in the next block */
	DESCRIBE_TASK,
	DESCRIBE_CATALOGUE_ENTRY,
	DESCRIPTION_KINDS,
};
