/* Finding the other ranks of a process that mpirun has started. */
#pragma once

#include "core/train/cluster.h"

/* Connects to the cluster, if there is one and this is not done already. `element` posts notes. */
gboolean pt_find_ranks(gpointer element, GError **error);

/* What the module in mpi/ exports. */
const PtTransport *pt_mpi_start(void);
