/* The product after a ReLU, which reads the weights of the positive inputs only. */

/* Within each 16 bytes, alternates the units of `a` and `b`: their first halves go to `a`. */
INLINE void zip(words *a, words *b, int unit_bytes) {
#if X86
  words low, high;
  if (unit_bytes == 1)
    __asm__("vpunpcklbw %3, %2, %0; vpunpckhbw %3, %2, %1"
            : "=&v"(low), "=v"(high)
            : "v"(*a), "v"(*b));
  else
    __asm__("vpunpcklwd %3, %2, %0; vpunpckhwd %3, %2, %1"
            : "=&v"(low), "=v"(high)
            : "v"(*a), "v"(*b));
  *a = low;
  *b = high;
#else
  union {
    words whole;
    uchar16 bytes[LANES / 4];
    ushort8 pairs[LANES / 4];
  } x = {*a}, y = {*b}, low, high;
  UNROLL
  for (int i = 0; i < LANES / 4; i++)
    if (unit_bytes == 1) {
      low.bytes[i].even = x.bytes[i].lo, low.bytes[i].odd = y.bytes[i].lo;
      high.bytes[i].even = x.bytes[i].hi, high.bytes[i].odd = y.bytes[i].hi;
    } else {
      low.pairs[i].even = x.pairs[i].lo, low.pairs[i].odd = y.pairs[i].lo;
      high.pairs[i].even = x.pairs[i].hi, high.pairs[i].odd = y.pairs[i].hi;
    }
  *a = low.whole;
  *b = high.whole;
#endif
}

/* From a vector of each of PER_WORD inputs to the dense form, in which a word has one output. */
INLINE void interleave(words w[PER_WORD]) {
#if PER_WORD == 2
  zip(&w[0], &w[1], 2);
#elif PER_WORD == 4
  words a = w[0], b = w[2], c = w[1], d = w[3];
  zip(&a, &c, 1);
  zip(&b, &d, 1);
  zip(&a, &b, 2);
  zip(&c, &d, 2);
  w[0] = a, w[1] = b, w[2] = c, w[3] = d;
#endif
}

/* At f32, fewer rows than this use so little of a panel that they had better wait for just that. */
#define FEW_ROWS 20

#define INPUT_VECTORS (SPARSE_PANEL / LANES / PER_WORD)

/* x is what multiply_dense() wrote with `room`. Rows pick their weights in no order that a
 * processor could foresee, so each panel is fetched whole while the one before is in use. */
APART void multiply_sparse(Step step, Sizes sizes, Task task) {
  int depth = sizes.depth, n_panels = PIECES(sizes.outputs, SPARSE_PANEL);
  Epilogue epilogue = {step.y, step.bias, step.residual, NO_ACTIVATION, sizes.outputs};
  Share panels = share(n_panels, task.part, sizes.parts), rows = task.rows;
  global const uint *lists = (global const uint *)step.x;
  size_t panel_words = (size_t)SPARSE_PANEL * (depth + 2);
  global const uint *panel = step.packed + panels.first * panel_words, *ahead = panel;
  int fetched = PER_WORD == 1 && rows.end - rows.first < FEW_ROWS ? 0 : panel_words / 16;
  int lines = PIECES(fetched, rows.end - rows.first), turns = 1;
  global uint *next = task.scratch;
  for (size_t row = rows.first; row < rows.end; row++) {
    if (task.fresh) {
      ahead = fetch_lines(ahead, lines);
      join(next, lists + row * sizes.lists * LIST_WORDS(sizes.room), sizes.lists, sizes.room);
    }
    turns += PIECES(next[LIST_LENGTH], PER_WORD);
    next += LIST_WORDS(JOINED_ROOM(next[LIST_LENGTH]));
  }
  lines = PIECES(fetched, turns);

  for (int p = panels.first; p < panels.end; p++, panel += panel_words) {
    global const uint *list = task.scratch;
    global const uint *last =
        panel + (p + 1 < (task.goes_on ? n_panels : panels.end) ? 2 : 1) * panel_words;
    ahead = panel + panel_words;
    for (int row = rows.first; row < rows.end; row++) {
      int length = list[LIST_LENGTH];
      global const uint *positions = LIST_POSITIONS(list, JOINED_ROOM(length));
      sums totals[SPARSE_PANEL / LANES] = {0}, kept[SPARSE_PANEL / LANES];
      fetch_row(epilogue, row, p * SPARSE_PANEL, SPARSE_PANEL);
      for (int k = 0; k < PIECES(length, PER_WORD); k++, positions += PER_WORD) {
        if (ahead < last)
          ahead = fetch_lines(ahead, lines);
        UNROLL
        for (int v = 0; v < INPUT_VECTORS; v++) {
          words w[PER_WORD];
          UNROLL
          for (int i = 0; i < PER_WORD; i++)
            w[i] = ((global const words *)panel)[(size_t)positions[i] * INPUT_VECTORS + v];
          interleave(w);
          UNROLL
          for (int i = 0; i < PER_WORD; i++)
            totals[v * PER_WORD + i] =
                dot_add(totals[v * PER_WORD + i], (words)list[CHUNK + k], w[i]);
        }
      }
      UNROLL
      for (int v = 0; v < SPARSE_PANEL / LANES; v++)
        kept[v] = totals[v];
      store_sums(epilogue, row, p * SPARSE_PANEL, SPARSE_PANEL, kept, as_float(list[LIST_SCALE]),
                 (global const float *)panel + (size_t)depth * SPARSE_PANEL);
      list += LIST_WORDS(JOINED_ROOM(length));
    }
  }
}
