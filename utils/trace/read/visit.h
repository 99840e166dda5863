/* Gives a visitor every finished call, on several threads where that can be done. */
#pragma once

#include "utils/trace/read/selection.h"

size_t visit_worker_count(const struct selection *selection);
void visit_calls(const struct selection *selection, const struct call_visitor *visitor);
