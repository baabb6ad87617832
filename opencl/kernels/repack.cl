/* Packing at f32 and bf16, quick enough for every step of training. One work-item a panel. */

/* From `columns` [inputs, outputs], the transpose of W. */
kernel void pack_columns(global uint *packed, global const float *columns, int outputs, int inputs,
                         int depth) {
  global uint *panel = packed + get_global_id(0) * PANEL * (depth + 2);
  int first = get_global_id(0) * PANEL;
  for (size_t k = 0; k < depth; k++) {
    UNROLL
    for (int i = 0; i < PANEL; i += 16) {
      global const float *from = columns + k * PER_WORD * outputs + first + i;
      float16 low = load_some(from, k * PER_WORD < inputs ? outputs - first - i : 0);
      uint16 word = as_uint16(low);
      if (PER_WORD == 2)
        word =
            round_to_bf16(low) |
            round_to_bf16(load_some(from + outputs, 2 * k + 1 < inputs ? outputs - first - i : 0))
                << 16;
      STORE(uint, 16, word, 0, panel + k * PANEL + i);
    }
  }
}

/* From `rows` [outputs, inputs], which is W. */
kernel void pack_rows(global uint *packed, global const float *rows, int outputs, int inputs,
                      int depth) {
  global uint *panel = packed + get_global_id(0) * PANEL * (depth + 2);
  for (int i = 0; i < PANEL; i += 16)
    for (int k = 0; k < depth; k += 16) {
      float16 square[16];
      UNROLL
      for (int r = 0; r < 16; r++) {
        size_t output = get_global_id(0) * PANEL + i + r;
        global const float *from = rows + output * inputs + k * PER_WORD;
        int count = output < outputs ? inputs - k * PER_WORD : 0;
        square[r] = load_some(from, count);
        if (PER_WORD == 2) {
          uint16 a = round_to_bf16(square[r]), b = round_to_bf16(load_some(from + 16, count - 16));
          square[r] = as_float16((uint16)(a.even, b.even) | (uint16)(a.odd, b.odd) << 16);
        }
      }
      TRANSPOSE(float16, 16, square);
      UP_TO (r, depth - k, 16) {
        store16(square[r], 0, panel + (size_t)(k + r) * PANEL + i);
      }
    }
}
