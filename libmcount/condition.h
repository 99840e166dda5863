/* Holds a call's payload against the condition of its capture program. */
#pragma once

#include "utils/protocol/capture.h"
#include "utils/protocol/condition.h"

__attribute__((visibility("hidden"))) enum truth test_payload(const struct capture_program *program,
							      const uint8_t *payload, size_t size);
