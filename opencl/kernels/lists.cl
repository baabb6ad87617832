/* Lists of the values in a row that are not zero. */

#if X86 && LANES == 8
/* For each set of four lanes, the numbers of its members: a byte each, the lowest first. */
constant uint members[16] = {0x0, 0x0,   0x1,   0x100,   0x2,   0x200,   0x201,   0x20100,
                             0x3, 0x300, 0x301, 0x30100, 0x302, 0x30200, 0x30201, 0x3020100};

/* As collect(), for half a chunk. */
INLINE int collect_eight(global float *values, global uint *positions, float8 eight, float8 test,
                         int first) {
  uint bits;
  __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(test != 0));
  ulong high = members[bits >> 4] + 0x04040404;
  uint8 lanes = convert_uint8(as_uchar8(members[bits & 15] | high << 8 * popcount(bits & 15)));
  __asm__("vpermps %0, %1, %0" : "+x"(eight) : "x"(lanes));
  store(eight, 0, values);
  if (positions)
    STORE(uint, 8, lanes + first, 0, positions);
  return popcount(bits);
}
#endif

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
#elif X86
  int low = collect_eight(values, positions, chunk.lo, test.lo, first);
  return low +
         collect_eight(values + low, positions ? positions + low : 0, chunk.hi, test.hi, first + 8);
#else
  union {
    float16 whole;
    float each[16];
  } all = {chunk}, tested = {test};
  int length = 0;
  for (int lane = 0; lane < 16; lane++) {
    values[length] = all.each[lane];
    if (positions)
      positions[length] = first + lane;
    length += tested.each[lane] != 0;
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
