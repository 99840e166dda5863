/*
 * Puts text in order that comes for many nested places at once. What is not yet due waits in
 * memory, and beyond a limit in a temporary file.
 */
#pragma once

#include "utils/show/text/output.h"

struct spool;
struct spool_place;

struct spool *spool_create(struct output *out);

/* At the present end of `parent`; with NULL, after all places so far. */
struct spool_place *spool_open(struct spool *spool, struct spool_place *parent);
void spool_add(struct spool *spool, struct spool_place *place, struct bytes text);
void spool_close(struct spool *spool, struct spool_place *place);

/* Once every place is closed. False if the temporary file failed, which has ended the output. */
bool spool_finish(struct spool *spool, struct error *error);
