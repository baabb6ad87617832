/* Context: what is known about a series besides its numbers, as tokens. */
#pragma once

#include "core/model/scope.h"
#include "core/pythia/queries.h"
#include "core/text/texts.h"

/* Who reads a token. */
typedef struct {
  int subject;
  int patch; /* only the query for this future patch, or all of the subject's for -1 */
} PtAddress;

typedef struct {
  PtTensor *tokens;      /* [tokens, width], or NULL if there are none */
  GArray *addresses;     /* PtAddress for each token, in order of subject and then patch */
  gboolean heeds_events; /* so scheduled ones may steer the forecast */
} PtContext;

PT_DECLARE_SHARED(PtContext, pt_context)

/* `tokens` may be NULL, and then `addresses` too. */
PtContext *pt_context_new(const PtTensor *tokens, GArray *addresses);

typedef struct {
  gboolean entity, events, covariates; /* which of them to use */
  gboolean scheduled;                  /* among the events, those with a start */
  gboolean paired;                     /* a text and its numbers share one token */
} PtEvidenceOptions;

/* Which of the three kinds in `use` a window has. */
PtEvidenceOptions pt_evidence_in(const PtWindow *window, PtEvidenceOptions use);

/* The tokens that a context module starts from: the entity's and the frequency's descriptions;
 * each event, and again for each future patch that it touches; each covariate's name and summary.
 * In training there is at least one, if only addressed to subject -1, so that all weights exist. */
PtContext *pt_context_gather(PtScope scope, const PtQueries *queries, const PtTexts *texts,
                             PtEvidenceOptions options);

/* The end of the run of tokens from `first` that have its subject and, with `by_patch`, its patch.
 */
int pt_context_run_end(const PtContext *context, int first, gboolean by_patch);
