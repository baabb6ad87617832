/* What the libFuzzer targets share. tests/fuzz/run starts each in a scratch folder that holds the
 * fixtures of seeds.py. */
#pragma once

#include "core/common.h"

/* Each target defines this. It must not crash, leak, hang or break an assertion. */
void pt_fuzz(const guint8 *data, gsize size);

/* For code that only reads files. */
void pt_fuzz_write(const char *path, const void *data, gsize size);
