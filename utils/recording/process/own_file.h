/* The files that come with tracer. */
#pragma once

/* Both give a real path to free, or NULL if there is no such regular file. */
char *existing_file(const char *folder, const char *rest);

/* Beside the running tracer, or where it is installed relative to that. */
char *find_own_file(const char *name);
