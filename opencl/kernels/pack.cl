/* Weights to panels; precision.cl describes both layouts. */

/* One work-item an output. */
kernel void narrow_weights(global uint *rows, global const float *weights, int width, int stride,
                           int sparse) {
  size_t output = get_global_id(0);
  narrow_row(rows + output * stride, weights + output * width, 0, 1, width, !sparse,
             WEIGHTS(sparse));
}

#if PER_WORD == 1
typedef uint value;
#elif PER_WORD == 2
typedef ushort value;
#else
typedef char value;
#endif

/* One work-item a panel. */
kernel void pack(global uint *packed, global const uint *rows, int outputs, int depth, int stride,
                 int sparse) {
  int width = sparse ? SPARSE_PANEL : PANEL;
  global uint *panel = packed + get_global_id(0) * width * (depth + 2);
  for (int column = 0; column < width; column++) {
    size_t output = get_global_id(0) * width + column;
    global const uint *row = rows + output * stride;
    bool real = output < outputs;
    int vector = column / LANES, lane = column % LANES;
    int slot =
        (vector / PER_WORD * LANES + lane / 4 * 4) * PER_WORD + vector % PER_WORD * 4 + lane % 4;
    int total = 0;
    for (int k = 0; k < depth * PER_WORD; k++) {
      value weight = real ? ((global const value *)row)[k] : 0;
      size_t at = sparse ? (size_t)k * width + slot
                         : ((size_t)(k / PER_WORD) * width + column) * PER_WORD + k % PER_WORD;
      ((global value *)panel)[at] = weight;
      total += INT8 ? weight : 0;
    }
    panel[(size_t)depth * width + column] = INT8 && real ? row[depth] : 0;
    panel[(size_t)(depth + 1) * width + column] = sparse || IN_HALVES ? 0 : -128 * total;
  }
}
