/* Several tests of one model as one pipeline, which forks at a tee wherever they part. */
#pragma once

#include "tools/ablate/job.h"

/* The tests that are not done, as arrays of those that have the same model and windows. */
GPtrArray *pt_group_tests(const GPtrArray *tests);

/* The pipeline for one such array. The model must exist by now, since it names its own stages. */
GstElement *pt_branches_new(const GPtrArray *tests, GError **error);
