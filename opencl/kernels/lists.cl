/* Lists of the values in a row that are not zero. */

/* A bit for each value that is not zero. */
INLINE uint nonzero_bits(float16 values) {
#if X86 && LANES == 8
  uint low, high;
  __asm__("vmovmskps %1, %0" : "=r"(low) : "x"(values.lo != 0));
  __asm__("vmovmskps %1, %0" : "=r"(high) : "x"(values.hi != 0));
  return low | high << 8;
#else
  const float16 bit =
      (float16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
  return sum16(values != 0 ? bit : 0);
#endif
}

/* Appends each of `chunk` whose `test` is not zero to `values`, and its position, counted from
 * `first`, to `positions` if there are any. Returns how many; it may write a whole chunk. */
INLINE int collect(global float *values, global uint *positions, float16 chunk, float16 test,
                   int first) {
#if X86 && LANES == 16
  uint16 places = (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + first;
  ushort mask;
  __asm__("vcmpneqps %3, %2, %1; vcompressps %0, %0 %{%1%}"
          : "+v"(chunk), "=Yk"(mask)
          : "v"(test), "v"((float16)0));
  store16(chunk, 0, values);
  if (positions) {
    __asm__("vpcompressd %0, %0 %{%1%}" : "+v"(places) : "Yk"(mask));
    STORE(uint, 16, places, 0, positions);
  }
  return popcount((uint)mask);
#else
  union {
    float16 whole;
    float each[16];
  } all = {chunk};
  int length = 0;
  for (uint bits = nonzero_bits(test); bits; bits &= bits - 1, length++) {
    int lane = popcount(~bits & (bits - 1));
    values[length] = all.each[lane];
    if (positions)
      positions[length] = first + lane;
  }
  return length;
#endif
}

/* A list is a header chunk, then `room` values,
 * then `room` positions. */
#define LIST_LENGTH 0
#define LIST_SCALE 1
#define LIST_MARKS 2 /* the rest of the header, for sparse.cl */
#define LIST_WORDS(room) (CHUNK + 2 * (size_t)(room))
#define LIST_VALUES(list) ((global float *)(list) + CHUNK)
#define LIST_POSITIONS(list, room) ((list) + CHUNK + (room))

INLINE void list_sums(global uint *list, int room, Epilogue e, int column, const sums *totals,
                      float row_scale, global const float *scales) {
  int length = list[LIST_LENGTH];
  UNROLL
  for (int i = 0; i < PANEL / 16; i++) {
    float16 y = conclude(e, column, totals, i, e.outputs - column - i * 16, row_scale, scales);
    length += collect(LIST_VALUES(list) + length, LIST_POSITIONS(list, room) + length, y,
                      keep_some(y, e.outputs - column - i * 16), column + i * 16);
  }
  list[LIST_LENGTH] = length;
}

#define JOINED_ROOM(length) ((PIECES(length, CHUNK) + 1) * CHUNK)

/* Joins the `n_parts` lists of a row into one, with its values narrowed. */
INLINE void join(global uint *list, global const uint *parts, int n_parts, int room) {
  int length = 0;
  for (int p = 0; p < n_parts; p++)
    length += parts[p * LIST_WORDS(room) + LIST_LENGTH];
  global float *values = LIST_VALUES(list);
  global uint *positions = LIST_POSITIONS(list, JOINED_ROOM(length));
  float16 peaks = 1e-30f;
  for (int p = 0, done = 0; p < n_parts; p++, done += parts[LIST_LENGTH], parts += LIST_WORDS(room))
    for (int i = 0; i < parts[LIST_LENGTH]; i += CHUNK) {
      float16 chunk = keep_some(load16(0, LIST_VALUES(parts) + i), parts[LIST_LENGTH] - i);
      peaks = LARGER(peaks, chunk);
      store16(chunk, 0, values + done + i);
      store16(load16(0, LIST_POSITIONS(parts, room) + i), 0, positions + done + i);
    }
  store16((float16)0, 0, values + length);
  store16((float16)0, 0, positions + length);

  float peak = largest16(peaks);
  for (int at = 0; PER_WORD > 1 && at < PIECES(length, CHUNK); at++)
    store_chunk((global uint *)values, at, length, load16(at, values), 255 / peak, 0);
  list[LIST_LENGTH] = length;
  list[LIST_SCALE] = as_uint(peak / 255);
}
