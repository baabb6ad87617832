/* Equation 1: w = n + W_delta Attn(LN(n), m, m). A query without context keeps its n. */
#pragma once

#include "core/pythia/context.h"

/* The part that does not depend on n, which the reference loss uses a second time. */
typedef struct {
  PtScope scope;
  int width;
  PtTensor *answers; /* keys and values; NULL if there is no context */
  PtAttentionPlan *plan;
  GArray *askers; /* int: the queries that have context */
  GArray *terms;  /* from those back to all queries */
} PtCorrection;

PT_DECLARE_SHARED(PtCorrection, pt_correction)

PtCorrection *pt_correction_new(PtStore *store, const PtQueries *queries, const PtContext *context);
PtTensor *pt_correct(const PtCorrection *self, const PtTensor *prediction);
