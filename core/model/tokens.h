/* A batch of windows, normalised and cut into patches.
 *
 * Each row of each window becomes a run of tokens: its context patches that hold an observation,
 * the separator REG, and its future patches. Runs are packed end to end, with no padding.
 *
 * A backbone that was trained with text also has a prefix before each context: two sentinels, which
 * say that there is no text, and the row's frame (prefix.h). */
#pragma once

#include "core/series/window.h"
#include "core/tensor/attention.h"

#define PT_PREFIX_TOKENS 3
#define PT_FRAME_FEATURES 11

/* The tokens that are not patches, in order. A frame follows for each row. */
enum { PT_TOKEN_REG = 1, PT_TOKEN_SENTINEL, PT_TOKEN_FRAMES };

typedef struct {
  int size, stride;  /* of a patch, in steps */
  int max_context;   /* in steps */
  int max_future;    /* in patches */
  double time_scale; /* steps to one unit of the time feature */
  gboolean arcsinh;
  gboolean prefixed;
  gboolean
      empty_rows_anchor; /* for the prefix's position, a row with no value starts at its start */
} PtPatching;

typedef struct {
  double mean, deviation; /* a constant row has deviation 0 */
  gboolean arcsinh;
} PtScale;

/* The statistics of the values that are not NaN. */
PtScale pt_scale_fit(const double *values, int count, gboolean arcsinh);
double pt_scale_apply(PtScale scale, double value);
double pt_scale_undo(PtScale scale, double scaled);

typedef struct {
  int group;               /* rows of one group, which are neighbours, see each other */
  int first;               /* its first token */
  int n_context, n_future; /* REG lies between them */
  int n_prefix;            /* these are the first of `n_context` */
  int reg_position;
  int horizon;
  gboolean forecast; /* whether its future is to be read out */
  PtScale scale;
  float frame[PT_FRAME_FEATURES]; /* zeros without a prefix */
} PtTokenRow;

typedef struct {
  gboolean cross_learning; /* the windows are all one group, instead of one each */
  gboolean always_grouped; /* plan group attention even if every row is alone */
  gboolean complete;       /* the targets' outcomes fill their future patches */
} PtTokenOptions;

/* Who attends to whom. `group` is NULL when every row is alone in its group. */
typedef struct {
  PtAttentionPlan *time, *group;
  GArray *peers; /* int, for each query of `group`: how many tokens it sees */
} PtPlans;

typedef struct {
  GArray *rows;      /* PtTokenRow, window by window */
  GArray *positions; /* int, for each token */
  GArray *sources;   /* int, for each token: a row of `patches`, or PT_OTHER_ROW(PT_TOKEN_...) */
  PtTensor *patches; /* [distinct patches, 3 * size]: times, values, observed flags */
  GArray *features;  /* float: the same, on the host */

  PtTokenOptions options;
  gboolean hides_context, hides_reg;
  PtPlans all;
  /* The last block only needs the future tokens. */
  GArray *futures;   /* int: those tokens */
  PtPlans future;    /* with queries numbered as in `futures` */
  GArray *forecasts; /* int: which of `futures` belong to rows that are read out */
} PtTokens;

PT_DECLARE_SHARED(PtTokens, pt_tokens)

/* `windows` holds PtWindow. The option `complete` changes no token's place. */
PtTokens *pt_tokens_new(PtDevice *device, const PtPatching *patching, const GPtrArray *windows,
                        PtTokenOptions options);

/* The same tokens, of which the future ones no longer see the context, or REG, or both. */
PtTokens *pt_tokens_hide(const PtTokens *tokens, gboolean context, gboolean reg);

/* The longest run of tokens that a row can have. */
int pt_patching_max_tokens(const PtPatching *patching);

static inline const PtTokenRow *pt_tokens_row(const PtTokens *tokens, guint row) {
  return &g_array_index(tokens->rows, PtTokenRow, row);
}
