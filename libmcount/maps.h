/* Copies entries out of a Go map. */
#pragma once

#include "utils/protocol/capture.h"

/* Returns how many it found, at most `most`. The map may be wild, or changing. */
uint32_t copy_map_entries(const struct capture_map *layout, uint64_t map, uint8_t *to,
			  uint32_t most);
