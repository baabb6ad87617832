/* What a sentence vector blurs: the very words of a text, and its numbers. */
#pragma once

#include "core/common.h"

/* An array of int below `buckets`: the hashes of the first words of `text`, of their first four
 * letters, and of each pair of neighbours. Trained models depend on every detail of this. */
GArray *pt_hash_words(const char *text, int buckets);

/* The first percentage in `text` as a share, or NaN. A range such as 20-30% gives its middle. */
double pt_find_percentage(const char *text);
