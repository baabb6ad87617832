/* Softmax attention over listed tokens, for heads of HEAD channels, with both products at f32 or
 * bf16 as PER_WORD selects (precision.cl).
 *
 * One work-item serves one head of one task: up to MAX_QUERIES queries and all their keys. It
 * takes the keys a block at a time, keeping each query's running maximum and sum, so the scores
 * of a whole sequence never exist at once. At bf16 a word pairs the same lane of two vectors. */

#define HEAD_WORDS PIECES(HEAD_VECTORS, PER_WORD)
#define DEPTH (HEAD < HEAD_WORDS * LANES ? HEAD : HEAD_WORDS * LANES)

/* A block's keys and values should stay in level 2 cache. */
#define BLOCK (PIECES(20480 * PER_WORD / (PADDED < 64 ? 64 : PADDED), PANEL) * PANEL)

INLINE words pair(floats low, floats high) {
  if (PER_WORD == 1)
    return as_words(low);
  return (as_words(low) + 0x8000) >> 16 | (as_words(high) + 0x8000 & 0xffff0000u);
}

/* out[r][v] = (add ? out[r][v] : 0) + sum over k of a[r][k] . b[k][v], for `width` vectors. */
INLINE void multiply_tile(floats *out, int out_stride, bool add, const uint *a, int a_stride,
                          const words *b, int b_stride, int depth, int width) {
  floats tile[TILE_ROWS][TILE_VECTORS];
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++)
    UP_TO (v, width, TILE_VECTORS) {
      tile[r][v] = add ? out[r * out_stride + v] : 0;
    }
  ROLLED
  for (int k = 0; k < depth; k++, a++, b += b_stride) {
    UNROLL
    for (int r = 0; r < TILE_ROWS; r++)
      UP_TO (v, width, TILE_VECTORS) {
        tile[r][v] = dot_add(tile[r][v], (words)a[r * a_stride], b[v]);
      }
  }
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++)
    UP_TO (v, width, TILE_VECTORS) {
      out[r * out_stride + v] = tile[r][v];
    }
}

/* The next work-item is usually the next head, which lies just after this one in each row. */
INLINE void fetch_head(global const float *head) {
  UNROLL
  for (int i = 0; i < HEAD; i += 16)
    FETCH(head + i);
}

INLINE void load_narrowed(words *to, global const float *from, global const float *turn,
                          float scale) {
  Head head;
  fetch_head(from + HEAD);
  load_head(&head, from, turn);
  UNROLL
  for (int v = 0; v < HEAD_WORDS; v++)
    to[v] = pair(head.vectors[v] * scale,
                 v + HEAD_WORDS < HEAD_VECTORS ? head.vectors[v + HEAD_WORDS] * scale : 0);
}

typedef struct {
  words query[MAX_QUERIES][HEAD_WORDS];
  floats output[MAX_QUERIES][HEAD_VECTORS], total[MAX_QUERIES];
  float peak[MAX_QUERIES];
} Queries;

/* Keys are transposed, in panels. A word of `values` pairs two keys that are LANES apart. */
typedef struct {
  words keys[BLOCK / PANEL][HEAD_WORDS * LANES][TILE_VECTORS];
  words values[BLOCK / PER_WORD][HEAD_VECTORS];
  int count;
} Block;

/* The words that hold a weight for each of `count` keys. */
INLINE int weight_words(int count) {
  return count / (LANES * PER_WORD) * LANES + min(count % (LANES * PER_WORD), LANES);
}

INLINE void load_block(Block *block, global const float *memory, int stride, size_t inner,
                       global const int2 *members, global const float *turns) {
  for (int v = 0; v * LANES < block->count; v++) {
    words keys[LANES][HEAD_WORDS];
    for (int i = 0, key = v * LANES; i < LANES; i++, key++) {
      if (key >= block->count) {
        UNROLL
        for (int w = 0; w < HEAD_WORDS; w++)
          keys[i][w] = 0;
        continue;
      }
      global const float *row = memory + (size_t)members[key].x * stride;
      load_narrowed(keys[i], row, turns ? turns + members[key].y * HEAD : 0, 1);
      Head value;
      words *to = block->values[v / PER_WORD * LANES + i];
      fetch_head(row + inner + HEAD);
      load_head(&value, row + inner, 0);
      UNROLL
      for (int c = 0; c < HEAD_VECTORS; c++)
        to[c] = v % PER_WORD ? to[c] | pair(0, value.vectors[c]) : pair(value.vectors[c], 0);
    }
    for (int w = 0; w < HEAD_WORDS; w++)
      transpose_square((floats *)&block->keys[v / TILE_VECTORS][w * LANES][v % TILE_VECTORS],
                       TILE_VECTORS, (const floats *)&keys[0][w], HEAD_WORDS);
  }
}

/* e^x for x <= 0, as exactly as a word holds it. */
INLINE floats weigh(floats x) {
  if (PER_WORD == 1)
    return exp_negative(x);
  x = LARGER((floats)-87.f, x);
  floats rounded = x * M_LOG2E_F + ROUNDER, r = x * M_LOG2E_F - (rounded - ROUNDER);
  floats p = ((r * 0.05517165f + 0.24261113f) * r + 0.69326098f) * r + 0.99992807f;
  return as_floats(as_words(p) + (as_words(rounded) << 23));
}

/* Turns a tile's scores into weights, in place, and fades what earlier blocks have added up. */
INLINE void soften(floats scores[TILE_ROWS][BLOCK / LANES], Queries *q, int first, int count,
                   bool later) {
  const float lane[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  int width = PIECES(count, LANES);
  floats beyond =
      JOIN(vload, LANES)(0, lane) < (float)(count - (width - 1) * LANES) ? (floats)0 : -INFINITY;
  floats peaks[TILE_ROWS], totals[TILE_ROWS];
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++)
    peaks[r] = scores[r][width - 1] += beyond;
  ROLLED
  for (int v = 0; v < width - 1; v++) {
    UNROLL
    for (int r = 0; r < TILE_ROWS; r++)
      peaks[r] = LARGER(peaks[r], scores[r][v]);
  }
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++) {
    float peak = largest_lane(peaks[r]);
    totals[r] = 0;
    if (later) {
      peak = LARGER(q->peak[first + r], peak);
      floats fade = exp_negative((floats)(q->peak[first + r] - peak));
      totals[r] = q->total[first + r] * fade;
      UNROLL
      for (int v = 0; v < HEAD_VECTORS; v++)
        q->output[first + r][v] *= fade;
    }
    peaks[r] = q->peak[first + r] = peak;
  }
  ROLLED
  for (int v = 0; v < width; v += PER_WORD) {
    UNROLL
    for (int r = 0; r < TILE_ROWS; r++) {
      floats low = weigh(scores[r][v] - peaks[r]);
      floats high = PER_WORD == 2 && v + 1 < width ? weigh(scores[r][v + 1] - peaks[r]) : 0;
      scores[r][v / PER_WORD] = as_floats(pair(low, high));
      totals[r] += PER_WORD == 2 ? low + high : low;
    }
  }
  UNROLL
  for (int r = 0; r < TILE_ROWS; r++)
    q->total[first + r] = totals[r];
}

INLINE void attend_tile(Queries *q, int first, const Block *block, bool later) {
  floats scores[TILE_ROWS][BLOCK / LANES];
  for (int key = 0; key < block->count; key += PANEL) {
    int width = min(PIECES(block->count - key, LANES), TILE_VECTORS);
    UNROLL
    for (int w = 1; w <= TILE_VECTORS; w++)
      if (w == width)
        multiply_tile(&scores[0][key / LANES], BLOCK / LANES, false, (const uint *)q->query[first],
                      HEAD_WORDS * LANES, block->keys[key / PANEL][0], TILE_VECTORS, DEPTH, w);
  }
  soften(scores, q, first, block->count, later);
  UNROLL
  for (int v = 0; v < HEAD_VECTORS; v += TILE_VECTORS)
    multiply_tile(q->output[first] + v, HEAD_VECTORS, later, (const uint *)scores, BLOCK,
                  block->values[0] + v, HEAD_VECTORS, weight_words(block->count),
                  HEAD_VECTORS - v < TILE_VECTORS ? HEAD_VECTORS - v : TILE_VECTORS);
}

/* tasks: (first query, queries, first key, keys), as ranges of `members`.
 * members: (row, position) of a token, the position being a row of `turns`.
 * A row of `queries` starts with its heads; a row of `memory` ends with its keys, then values.
 * `log_totals` [rows, heads] is NULL, or gets what the gradient needs of each softmax. */
kernel void attend(global float *y, global float *log_totals, global const float *queries,
                   int query_stride, global const float *memory, int memory_stride,
                   global const int4 *tasks, global const int2 *members, global const float *turns,
                   float scale) {
  size_t inner = get_global_size(0) * HEAD, head = get_global_id(0) * HEAD;
  int4 task = tasks[get_global_id(1)];
  int n_queries = task.y, n_keys = task.w;
  queries += head;
  memory += memory_stride - 2 * inner + head;

  Queries q;
  for (int i = 0; i < PIECES(n_queries, TILE_ROWS) * TILE_ROWS; i++) {
    int2 token = members[task.x + min(i, n_queries - 1)];
    load_narrowed(q.query[i], queries + (size_t)token.x * query_stride,
                  turns ? turns + token.y * HEAD : 0, scale);
  }

  for (int start = 0; start < n_keys; start += BLOCK) {
    Block block;
    block.count = min(n_keys - start, BLOCK);
    load_block(&block, memory, memory_stride, inner, members + task.z + start, turns);
    for (int first = 0; first < n_queries; first += TILE_ROWS) {
      for (int i = first; i < min(first + TILE_ROWS, n_queries); i++)
        fetch_head(y + members[task.x + i].x * inner + head);
      attend_tile(&q, first, &block, start > 0);
    }
  }

  for (int i = 0; i < n_queries; i++) {
    global float *to = y + members[task.x + i].x * inner + head;
    float share = 1 / sum_lanes(q.total[i]);
    if (log_totals)
      log_totals[members[task.x + i].x * get_global_size(0) + get_global_id(0)] =
          q.peak[i] - log(share);
    UNROLL
    for (int v = 0; v < HEAD / LANES; v++)
      store(q.output[i][v] * share, v, to);
    for (int c = HEAD / LANES * LANES; c < HEAD; c++)
      to[c] = ((const float *)q.output[i])[c] * share;
  }
}
