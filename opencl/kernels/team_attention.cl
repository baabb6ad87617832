/* Attention and its gradient on a GPU. The arguments are those of attention.cl, then the `width`
 * of a head, so that one program serves every model, and a PtAttentionMask.
 *
 * A team owns up to TILE tokens of one head, and meets the other side a TILE at a time. Its members
 * stand in a square, and each holds a patch of the tile's scores and of the team's results.
 *
 * Channels go in the pairs that the rotary embedding turns, and local memory takes a SLAB of pairs
 * at a time. A head of several slabs has a team for each. So whatever the head's width, a team
 * needs 21 KiB of the 32 that OpenCL promises, and a member's arrays fit in registers. */

/* These two are as in core/tensor/attention.c. */
#define TILE 32
#define SLAB 32

#define SIDE 8
#define PATCH (TILE / SIDE)
#define PAIRS (SLAB / SIDE)

/* Row `r` and column `c` of this member's patch, in the tile. */
#define DOWN(r) (MEMBER / SIDE + (r)*SIDE)
#define ACROSS(c) (MEMBER % SIDE + (c)*SIDE)
#define EACH_CELL(r, c, columns) \
  UP_TO (r, PATCH, PATCH)        \
    UP_TO (c, columns, columns)

/* For loops with barriers. PoCL copies all the code after one that it thinks may be skipped. */
#define AT_LEAST_ONCE(i, count, step) for (int i = 0; i == 0 || i < (count); i += (step))

/* This team's part of a row, from the second dimension of the grid. */
typedef struct {
  int heads, width, pairs, slabs;
  int head, slab;
} Part;

INLINE Part part_of(int width) {
  int slabs = PIECES(width, 2 * SLAB), own = get_group_id(1);
  return (Part){
      (int)get_num_groups(1) / slabs, width, PIECES(width, 2), slabs, own / slabs, own % slabs};
}

/* Odd strides spread a column over the banks. */
typedef struct {
  float2 own[TILE][SLAB + 1], other[TILE][SLAB + 1];
  float weights[TILE][TILE + 1];
} Shared;

/* This team's head in some tokens. */
typedef struct {
  Part part;
  global const float *head; /* in row 0 */
  size_t stride;
  global const float *turns;
  global const int2 *members;
  int count;
} Tokens;

/* The heads start at column `first` of `rows`. */
INLINE Tokens tokens_of(Part part, global const float *rows, size_t stride, size_t first,
                        global const float *turns, global const int2 *members, int count) {
  return (Tokens){part, rows + first + part.head * part.width, stride, turns, members, count};
}

INLINE Tokens tile_of(Tokens tokens, int start) {
  tokens.members += start;
  tokens.count = min(tokens.count - start, TILE);
  return tokens;
}

/* Turns a pair to its token's position, or back if `way` is -1. */
INLINE float2 turn(float2 v, Tokens tokens, int token, int pair, float way) {
  if (!tokens.turns)
    return v;
  global const float *angle =
      tokens.turns + (size_t)tokens.members[token].y * tokens.part.width + pair;
  return v * angle[0] + (float2)(-v.y, v.x) * (way * angle[tokens.part.pairs]);
}

INLINE void load_slab(local float2 to[TILE][SLAB + 1], Tokens tokens, int slab) {
  int pairs = tokens.part.pairs;
  EACH_VALUE (i, TILE * SLAB) {
    int token = i / SLAB, pair = slab * SLAB + i % SLAB;
    float2 v = 0;
    if (token < tokens.count && pair < pairs) {
      global const float *from = tokens.head + tokens.members[token].x * tokens.stride + pair;
      v = turn((float2)(from[0], pair + pairs < tokens.part.width ? from[pairs] : 0), tokens, token,
               pair, 1);
    }
    to[token][i % SLAB] = v;
  }
}

/* Stores this team's slab of `own` in `to`, whose rows are laid out like those of `from`. */
INLINE void store_slab(global float *to, global const float *from, Tokens own,
                       float2 sums[PATCH][PAIRS]) {
  EACH_CELL (r, c, PAIRS) {
    int pair = own.part.slab * SLAB + ACROSS(c), pairs = own.part.pairs;
    if (DOWN(r) < own.count && pair < pairs) {
      float2 v = turn(sums[r][c], own, DOWN(r), pair, -1);
      size_t at = own.head - from + own.members[DOWN(r)].x * own.stride + pair;
      to[at] = v.x;
      if (pair + pairs < own.part.width)
        to[at + pairs] = v.y;
    }
  }
}

/* dots[r][c] = own token r . other token c. With `again`, the last call had the same `own`. */
INLINE void multiply(float dots[PATCH][PATCH], local Shared *shared, Tokens own, Tokens other,
                     bool again) {
  EACH_CELL (r, c, PATCH)
    dots[r][c] = 0;
  AT_LEAST_ONCE (slab, own.part.slabs, 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own.part.slabs > 1 || !again)
      load_slab(shared->own, own, slab);
    load_slab(shared->other, other, slab);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < min(own.part.pairs - slab * SLAB, SLAB); k++)
      EACH_CELL (r, c, PATCH) {
        float2 a = shared->own[DOWN(r)][k], b = shared->other[ACROSS(c)][k];
        dots[r][c] = a.y * b.y + (a.x * b.x + dots[r][c]);
      }
  }
}

/* sums[r] += weights[r][j] * other token j, in this team's slab. */
INLINE void add_weighted(float2 sums[PATCH][PAIRS], local Shared *shared,
                         float weights[PATCH][PATCH], Tokens other) {
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_CELL (r, c, PATCH)
    shared->weights[DOWN(r)][ACROSS(c)] = weights[r][c];
  load_slab(shared->other, other, other.part.slab);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < other.count; j++)
    EACH_CELL (r, c, PAIRS)
      sums[r][c] += shared->weights[DOWN(r)][j] * shared->other[j][ACROSS(c)];
}

/* Replaces each value by the sum, or the largest, over the members that share its row. */
INLINE void reduce_rows(float values[PATCH], local Shared *shared, bool largest) {
  barrier(CLK_LOCAL_MEM_FENCE);
  UP_TO (r, PATCH, PATCH)
    shared->weights[DOWN(r)][ACROSS(0)] = values[r];
  barrier(CLK_LOCAL_MEM_FENCE);
  UP_TO (r, PATCH, PATCH)
    values[r] = combine(shared->weights[DOWN(r)], SIDE, 1, largest);
}

/* Tokens beyond the end stand for the last, and their weights go unused. */
INLINE float dropout_at(Tokens a, int i, Tokens b, int j, uint seed, float rate) {
  if (rate == 0)
    return 1;
  uint place = (uint)a.members[min(i, a.count - 1)].y + b.members[min(j, b.count - 1)].y;
  return kept_span(place, seed, rate);
}

/* Turns the scores of `count` keys into weights, and rescales what earlier tiles have added up. */
INLINE void soften(float scores[PATCH][PATCH], local Shared *shared, int count, float scale,
                   float peaks[PATCH], float totals[PATCH], float2 sums[PATCH][PAIRS]) {
  float before[PATCH];
  UP_TO (r, PATCH, PATCH)
    before[r] = peaks[r];
  EACH_CELL (r, c, PATCH) {
    scores[r][c] = ACROSS(c) < count ? scores[r][c] * scale : -INFINITY;
    peaks[r] = fmax(peaks[r], scores[r][c]);
  }
  reduce_rows(peaks, shared, true);
  UP_TO (r, PATCH, PATCH) {
    float fade = exp(before[r] - peaks[r]);
    totals[r] *= fade;
    UP_TO (c, PAIRS, PAIRS)
      sums[r][c] *= fade;
    UP_TO (c, PATCH, PATCH)
      totals[r] += scores[r][c] = exp(scores[r][c] - peaks[r]);
  }
}

TEAM_KERNEL void attend(global float *y, global float *log_totals, global const float *queries,
                        int query_stride, global const float *memory, int memory_stride,
                        global const int4 *tasks, global const int2 *members,
                        global const float *turns, float scale, int width, float rate, uint seed,
                        uint head_stride) {
  local Shared shared;
  Part part = part_of(width);
  int4 task = tasks[TASK];
  size_t inner = part.heads * width;
  Tokens q = tokens_of(part, queries, query_stride, 0, turns, members + task.x, task.y);
  Tokens k = tokens_of(part, memory, memory_stride, memory_stride - 2 * inner, turns,
                       members + task.z, task.w);
  Tokens v = tokens_of(part, memory, memory_stride, memory_stride - inner, 0, k.members, k.count);
  float2 sums[PATCH][PAIRS] = {0};
  float scores[PATCH][PATCH], peaks[PATCH], totals[PATCH] = {0};
  UP_TO (r, PATCH, PATCH)
    peaks[r] = -FLT_MAX;
  AT_LEAST_ONCE (start, k.count, TILE) {
    multiply(scores, &shared, q, tile_of(k, start), start > 0);
    soften(scores, &shared, k.count - start, scale, peaks, totals, sums);
    EACH_CELL (r, c, PATCH)
      scores[r][c] *=
          dropout_at(q, DOWN(r), k, start + ACROSS(c), seed + part.head * head_stride, rate);
    add_weighted(sums, &shared, scores, tile_of(v, start));
  }
  reduce_rows(totals, &shared, false);
  EACH_CELL (r, c, PAIRS)
    sums[r][c] /= totals[r];
  store_slab(y, y, tokens_of(part, y, inner, 0, 0, q.members, q.count), sums);
  UP_TO (r, PATCH, PATCH)
    if (log_totals && part.slab == 0 && ACROSS(0) == 0 && DOWN(r) < q.count)
      log_totals[q.members[DOWN(r)].x * part.heads + part.head] = peaks[r] + log(totals[r]);
}

/* One team a head of a row: dy . y, which the gradient of each of its scores needs. */
TEAM_KERNEL void project(global float *along, global const float *dy, global const float *y,
                         int width) {
  FORM_TEAM(team);
  float total = 0;
  EACH_VALUE (i, width)
    total += dy[TASK * width + i] * y[TASK * width + i];
  total = sum_values(team, total);
  if (MEMBER == 0)
    along[TASK] = total;
}

/* Without atomics, a team can only add up the gradients of tokens that it owns. So this runs twice:
 * for the queries, and then `for_keys`, with tasks that list the keys first. `d` is the gradient of
 * `queries` or of `memory`. */
TEAM_KERNEL void differentiate(global float *d, int for_keys, global const float *dy,
                               global const float *along, global const float *log_totals,
                               global const float *queries, int query_stride,
                               global const float *memory, int memory_stride,
                               global const int4 *tasks, global const int2 *members,
                               global const float *turns, float scale, int width, float rate,
                               uint seed, uint head_stride) {
  local Shared shared;
  Part part = part_of(width);
  int4 task = for_keys ? tasks[TASK].zwxy : tasks[TASK];
  size_t inner = part.heads * width;
  Tokens q = tokens_of(part, queries, query_stride, 0, turns, members + task.x, task.y);
  Tokens d_y = tokens_of(part, dy, inner, 0, 0, q.members, q.count);
  Tokens k = tokens_of(part, memory, memory_stride, memory_stride - 2 * inner, turns,
                       members + task.z, task.w);
  Tokens v = tokens_of(part, memory, memory_stride, memory_stride - inner, 0, k.members, k.count);
  Tokens own = for_keys ? k : q;
  float2 d_own[PATCH][PAIRS] = {0}, d_values[PATCH][PAIRS] = {0};
  AT_LEAST_ONCE (start, for_keys ? q.count : k.count, TILE) {
    Tokens other = tile_of(for_keys ? q : k, start), second = tile_of(for_keys ? d_y : v, start);
    float weights[PATCH][PATCH], d_scores[PATCH][PATCH];
    multiply(weights, &shared, own, other, false);
    multiply(d_scores, &shared, for_keys ? v : d_y, second, false);
    EACH_CELL (r, c, PATCH) {
      int query = min(for_keys ? start + ACROSS(c) : DOWN(r), q.count - 1);
      size_t at = q.members[query].x * part.heads + part.head;
      /* Rounded otherwise than before, a huge score may exceed its own log total. */
      float weight = exp(-LARGER(0, log_totals[at] - weights[r][c] * scale));
      float factor =
          dropout_at(own, DOWN(r), other, ACROSS(c), seed + part.head * head_stride, rate);
      weights[r][c] = weight * factor;
      d_scores[r][c] = weight * scale * (factor * d_scores[r][c] - along[at]);
    }
    add_weighted(d_own, &shared, d_scores, other);
    second.count *= for_keys;
    add_weighted(d_values, &shared, weights, second);
  }
  store_slab(d, for_keys ? memory : queries, own, d_own);
  if (for_keys)
    store_slab(d, memory, v, d_values);
}
