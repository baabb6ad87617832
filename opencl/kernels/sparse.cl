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
#define SPARSE_VECTORS (SPARSE_PANEL / LANES)

/* Notes in a joined list how many of its words come before the end of each window of inputs. */
INLINE void mark_windows(global uint *list, int windows, int inputs) {
  int n_words = PIECES(list[LIST_LENGTH], PER_WORD);
  global const uint *positions = LIST_POSITIONS(list, JOINED_ROOM(list[LIST_LENGTH]));
  list[LIST_MARKS] = 0;
  for (int w = 0, k = 0; w < windows; w++) {
    for (uint end = share(inputs, w, windows).end; k < n_words && positions[k * PER_WORD] < end;)
      k++;
    list[LIST_MARKS + w + 1] = k;
  }
}

typedef struct {
  global const uint *next, *end;
  int lines; /* for each word of a list */
} Ahead;

/* Adds the products of one window of a row's list to its sums. */
INLINE void add_window(sums totals[SPARSE_VECTORS], global const uint *list, int window,
                       global const words *panel, Ahead *ahead) {
  global const uint *positions = LIST_POSITIONS(list, JOINED_ROOM(list[LIST_LENGTH]));
  for (size_t k = list[LIST_MARKS + window], end = list[LIST_MARKS + window + 1]; k < end; k++) {
    if (ahead->next < ahead->end)
      ahead->next = fetch_lines(ahead->next, ahead->lines);
    UNROLL
    for (int v = 0; v < INPUT_VECTORS; v++) {
      words w[PER_WORD];
      UNROLL
      for (int i = 0; i < PER_WORD; i++)
        w[i] = panel[(size_t)positions[k * PER_WORD + i] * INPUT_VECTORS + v];
      interleave(w);
      UNROLL
      for (int i = 0; i < PER_WORD; i++)
        totals[v * PER_WORD + i] = dot_add(totals[v * PER_WORD + i], (words)list[CHUNK + k], w[i]);
    }
  }
}

/* x is what multiply_dense() wrote with `room`. All rows go through one window of a panel's inputs
 * at a time, so that the weights that many of them use stay in level 1 cache. They pick those in no
 * order that a processor could foresee, so the next window is fetched whole meanwhile. */
APART void multiply_sparse(Step step, Sizes sizes, Task task) {
  int depth = sizes.depth, n_panels = PIECES(sizes.outputs, SPARSE_PANEL), windows = sizes.windows;
  Epilogue epilogue = {step.y, step.bias, step.residual, NO_ACTIVATION, sizes.outputs};
  Share panels = share(n_panels, task.part, sizes.parts), rows = task.rows;
  int count = rows.end - rows.first, turns = 1;
  size_t panel_words = (size_t)SPARSE_PANEL * (depth + 2), window_words = panel_words / windows;
  global const uint *panel = step.packed + panels.first * panel_words;
  global const uint *last = step.packed + (task.goes_on ? n_panels : panels.end) * panel_words;
  bool fetches = PER_WORD > 1 || count >= FEW_ROWS;

  global const uint *parts = (global const uint *)step.x;
  Ahead ahead = {task.fresh ? panel : panel + window_words};
  global sums *kept = (global sums *)task.scratch; /* [rows][SPARSE_VECTORS], between windows */
  global uint *lists = task.scratch + count * SPARSE_PANEL, *joined = lists;
  for (size_t row = rows.first; row < rows.end; row++) {
    if (task.fresh) {
      ahead.next = fetch_lines(ahead.next, fetches ? PIECES(window_words / 16, count) : 0);
      join(joined, parts + row * sizes.lists * LIST_WORDS(sizes.room), sizes.lists, sizes.room);
      mark_windows(joined, windows, sizes.inputs);
    }
    turns += joined[LIST_MARKS + windows];
    joined += LIST_WORDS(JOINED_ROOM(joined[LIST_LENGTH]));
  }
  ahead.lines = PIECES(panel_words / 16, turns);

  for (int p = panels.first; p < panels.end; p++, panel += panel_words)
    for (int window = 0; window < windows; window++) {
      global const uint *list = lists, *end = panel + (window + 2) * window_words;
      ahead.end = !fetches ? panel : end < last ? end : last;
      ahead.next = ahead.next < end - window_words ? end - window_words : ahead.next;
      for (int r = 0; r < count; r++, list += LIST_WORDS(JOINED_ROOM(list[LIST_LENGTH]))) {
        bool ends = window == windows - 1;
        if (ends)
          fetch_row(epilogue, rows.first + r, p * SPARSE_PANEL, SPARSE_PANEL);
        /* store_sums() indexes its copy, which would keep `totals` out of registers. */
        sums totals[SPARSE_VECTORS], whole[SPARSE_VECTORS];
        UNROLL
        for (int v = 0; v < SPARSE_VECTORS; v++)
          totals[v] = window ? kept[r * SPARSE_VECTORS + v] : 0;
        add_window(totals, list, window, (global const words *)panel, &ahead);
        UNROLL
        for (int v = 0; v < SPARSE_VECTORS; v++)
          whole[v] = kept[r * SPARSE_VECTORS + v] = totals[v];
        if (ends)
          store_sums(epilogue, rows.first + r, p * SPARSE_PANEL, SPARSE_PANEL, whole,
                     as_float(list[LIST_SCALE]),
                     (global const float *)panel + (size_t)depth * SPARSE_PANEL);
      }
    }
}
