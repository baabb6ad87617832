/* Loading a model and trying it out, away from the pipeline that is to use it. */
#pragma once

#include "plugins/pythia/chain.h"

/* Loads a chain that has no parent and forecasts `windows` with it, or for NULL a made-up series.
 * That also builds its kernels. It is left READY. It must read the windows' events if `old` does.
 */
gboolean pt_chain_try(PtChain *chain, const PtChain *old, const char *context_module,
                      GPtrArray *windows, GError **error);
