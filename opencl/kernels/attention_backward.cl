/* The gradient of attention.cl. One work-item serves one head of one segment, whose queries and
 * keys are in no other, and takes the keys LANES at a time. The gradients start as zeros. */

INLINE floats multiply_heads(const Head *a, const Head *b) {
  floats total = 0;
  UNROLL
  for (int v = 0; v < HEAD_VECTORS; v++)
    total += a->vectors[v] * b->vectors[v];
  return total;
}

INLINE void add_scaled(Head *to, float factor, const Head *from) {
  UNROLL
  for (int v = 0; v < HEAD_VECTORS; v++)
    to->vectors[v] += factor * from->vectors[v];
}

/* Adds a gradient to a head in memory, turning it back. */
INLINE void add_head(global float *to, const Head *from, global const float *turn) {
#if HEAD % (2 * LANES) == 0
  UNROLL
  for (int v = 0; v < HEAD_VECTORS / 2; v++) {
    floats u = from->vectors[v], w = from->vectors[v + HEAD_VECTORS / 2];
    floats c = turn ? load(v, turn) : 1, s = turn ? load(v, turn + HEAD / 2) : 0;
    store(load(v, to) + u * c + w * s, v, to);
    store(load(v, to + HEAD / 2) + w * c - u * s, v, to + HEAD / 2);
  }
#else
  for (int i = 0; i < HEAD; i++) {
    int low = i < HEAD / 2 ? i : i - HEAD / 2, other = (i + HEAD / 2) % HEAD;
    to[i] += turn ? from->values[i] * turn[low] +
                        (i < other ? 1 : -1) * from->values[other] * turn[low + HEAD / 2]
                  : from->values[i];
  }
#endif
}

typedef union {
  floats vector;
  float values[LANES];
} Lanes;

/* The dot products of one head with each of LANES heads, given as their channels. */
INLINE floats multiply_channels(const Head *head, const floats *channels) {
  floats totals[4] = {0};
  UNROLL
  for (int c = 0; c < HEAD; c++)
    totals[c % 4] += head->values[c] * channels[c];
  return totals[0] + totals[1] + totals[2] + totals[3];
}

kernel void attend_backward(global float *d_memory, global float *d_queries, global const float *dy,
                            global const float *y, global const float *log_totals,
                            global const float *queries, int query_stride,
                            global const float *memory, int memory_stride,
                            global const int4 *segments, global const int2 *members,
                            global const float *turns, float scale) {
  size_t heads = get_global_size(0), inner = heads * HEAD, head = get_global_id(0) * HEAD;
  int4 segment = segments[get_global_id(1)];
  for (int start = 0; start < segment.w; start += LANES) {
    int count = min(segment.w - start, LANES);
    Head keys[LANES], values[LANES], d_keys[LANES] = {0}, d_values[LANES] = {0};
    floats key_channels[PADDED], value_channels[PADDED];
    for (int j = 0; j < LANES; j++) {
      int2 token = members[segment.z + start + min(j, count - 1)];
      global const float *row = memory + (size_t)(token.x + 1) * memory_stride - 2 * inner + head;
      load_head(&keys[j], row, turns ? turns + token.y * HEAD : 0);
      load_head(&values[j], row + inner, 0);
    }
    transpose_heads(key_channels, 1, keys);
    transpose_heads(value_channels, 1, values);

    for (int i = 0; i < segment.y; i++) {
      int2 token = members[segment.x + i];
      global const float *turn = turns ? turns + token.y * HEAD : 0;
      Head query, output, d_output, d_query = {0};
      load_head(&query, queries + (size_t)token.x * query_stride + head, turn);
      load_head(&output, y + token.x * inner + head, 0);
      load_head(&d_output, dy + token.x * inner + head, 0);
      Lanes weights, d_scores;
      /* Summed in another order than before, a huge score may exceed its own log total. */
      floats shortfall = log_totals[token.x * heads + get_global_id(0)] -
                         multiply_channels(&query, key_channels) * scale;
      weights.vector = exp_negative(-LARGER((floats)0, shortfall));
      d_scores.vector = weights.vector * scale *
                        (multiply_channels(&d_output, value_channels) -
                         sum_lanes(multiply_heads(&d_output, &output)));
      for (int j = 0; j < count; j++) {
        add_scaled(&d_query, d_scores.values[j], &keys[j]);
        add_scaled(&d_keys[j], d_scores.values[j], &query);
        add_scaled(&d_values[j], weights.values[j], &d_output);
      }
      add_head(d_queries + (size_t)token.x * query_stride + head, &d_query, turn);
    }

    for (int j = 0; j < count; j++) {
      int2 token = members[segment.z + start + j];
      global float *row = d_memory + (size_t)(token.x + 1) * memory_stride - 2 * inner + head;
      add_head(row, &d_keys[j], turns ? turns + token.y * HEAD : 0);
      add_head(row + inner, &d_values[j], 0);
    }
  }
}
