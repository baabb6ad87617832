/* Queries and keys that are normed, scaled and turned before they meet.
 *
 * Pair i of a head is its channels i and i + width / 2. Half of the pairs turn: the even ones by a
 * token's position, or the odd ones by the phase of its series. */
#pragma once

#include "core/tensor/attention.h"

typedef struct {
  PtTensor *query, *key; /* [1, width]: the gains of RMS norms over each head */
  PtTensor *heads;       /* [1, count]: times a turn's `log_keys`, scales its query; or NULL */
  float epsilon;
} PtHeadNorm;

void pt_head_norm_clear(PtHeadNorm *norm);

typedef struct {
  int row;         /* of the table: the size of its position, or its series */
  float direction; /* 1, or -1 to turn backward, or 0 not to turn */
  float log_keys;
} PtTurn;

/* A PtTurn for each row of a tensor, here and on the device. */
typedef struct {
  GArray *list;
  PtBuffer *buffer;
} PtTurns;

static inline GArray *pt_turn_list_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(PtTurn));
}

/* Takes `list`. */
PtTurns pt_turns_upload(PtDevice *device, GArray *list);
void pt_turns_clear(PtTurns *turns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PtTurns, pt_turns_clear)

typedef struct {
  const PtHeadNorm *norm;
  const PtTensor *table; /* from pt_phases() if `by_series`, else from pt_rotary_table() */
  gboolean by_series;
  const PtTurns *queries, *memory;
} PtTurning;

/* A row of `x` is q, or k and v, or all three, as for pt_attention(); v comes through unchanged.
 * Only q alone takes the turns of `queries`. */
PtTensor *pt_turn_heads(const PtTensor *x, PtHeads heads, const PtTurning *turning);

typedef struct {
  int first, count;
} PtTokenRun;

/* [series * heads, width], laid out like `rotary`: for each pair, the direction in the complex
 * plane of 1 + mean(signal * exp(i * frequency * distance)) over the tokens of a series. `signals`
 * is [tokens, heads], `runs` has a PtTokenRun for each series, and `distances` an int for each
 * token. */
PtTensor *pt_phases(const PtTensor *signals, const PtTensor *rotary, const GArray *runs,
                    const GArray *distances);
