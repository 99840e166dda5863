/* What is known of a uftrace.data directory while it is copied. */
#pragma once

#include "utils/trace/uftrace/symbols.h"

/* A process from its fork or an exec until the next exec. */
struct imported_image {
	uint64_t start;
	uint32_t pid, process;
	const char *executable;
	struct imported_session *session; /* a fork shares its parent's */
	struct imported_image *later;	  /* of the same pid */
};

struct off_cpu {
	uint64_t out, in;
	bool was_preempted;
};

struct imported_thread {
	uint32_t tid, pid;
	uint32_t parent_pid; /* if it is the first thread of a fork */
	uint64_t exit_time;  /* 0 if unknown */
	VECTOR(struct off_cpu) absences;
};

struct import {
	const char *directory;
	struct trace_writer *writer;
	struct symbol_files files;
	const char *build_id;
	uint64_t first_time, last_time; /* that a record can have */
	uint64_t end;			/* the latest seen */
	VECTOR(struct imported_session *) sessions;
	VECTOR(struct imported_image *) images;
	struct map first_images, last_images; /* by pid */
	VECTOR(struct imported_thread) threads;
	struct map thread_numbers; /* by tid */
	struct map gauges;	   /* by function: the set that was read at its calls */
};

/* switches.c: gives the threads their absences and exit times. */
void import_switches(struct import *import);

/* records.c */
void import_records(struct import *import);
