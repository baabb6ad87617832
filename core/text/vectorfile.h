/* Vectors that were computed elsewhere, as JSON Lines: {"text": "...", "vector": [...]}. */
#pragma once

#include "core/text/texts.h"

/* There must be at least one vector, and all of one width. A text's last line counts. */
PtTexts *pt_vector_file_load(const char *path, GError **error);
