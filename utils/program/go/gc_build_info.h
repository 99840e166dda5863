/* What the go command says of a binary: its version, and the modules that it was built from. */
#pragma once

#include "utils/program/internal.h"

/* All zeros is an empty one. */
struct gc_build_info {
	const char *version; /* lives as long as the binary */
	struct map modules;  /* the hash of a path -> enum module_role */
	char *main_path;     /* the import path of package main, or NULL */
	bool has_main_module;
	bool has_compiler_flags; /* -gcflags, or a profile to optimise by */
};

void gc_build_info_read(struct binary *binary, struct gc_build_info *info);
void gc_build_info_free(struct gc_build_info *info);

/* The 19 of go1.19, or 0. No offset or number is ever taken from it. */
unsigned long gc_minor_version(const struct gc_build_info *info);

/* Fails, naming the binary's version of Go and the part of it that is not understood. */
bool gc_refuse(struct binary *binary, const char *part, struct error *error);

/* `package` is the start of a function's name, `length` bytes long. */
bool gc_is_in_main_module(const struct gc_build_info *info, const char *package, size_t length);
bool gc_is_in_a_module(const struct gc_build_info *info, const char *package, size_t length);

/* In gc_own_code.c. For a program without a main module: marks the packages that sit with main. */
void gc_guess_own_code(struct binary *binary, const struct gc_build_info *build,
		       function_list *functions);
