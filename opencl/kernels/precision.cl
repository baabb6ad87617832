/* The three precisions of a product, behind one dot-product primitive.
 *
 * A 32-bit word holds PER_WORD neighbouring values: one f32, two bf16 or four int8.
 *
 * A narrowed row is `depth` words. Below f32 it is padded with zeros to a multiple of 8 words.
 * An int8 row is followed by its scale, so no row affects another, and IN_HALVES by the start of
 * each run (halves.cl). For dense products both sides are first turned by the same Hadamard blocks,
 * which spreads outliers and leaves the product as it was. Int8 activations are unsigned: dense
 * ones have 128 added, except IN_HALVES.
 *
 * A packed matrix is a run of panels, each for PANEL or SPARSE_PANEL outputs:
 *   dense   [depth][PANEL] words, a word holding neighbouring inputs of one output
 *   sparse  [depth * PER_WORD][SPARSE_PANEL / PER_WORD] words, holding one input's weights in the
 *           order that sparse.cl interleaves
 * Each panel ends with its outputs' scales, then with the values that their sums start from. */

#ifdef PER_WORD

#define CHUNK 16
#define PANEL (LANES * TILE_VECTORS)
#define SPARSE_PANEL (LANES == 16 && PER_WORD == 4 ? 128 : 64)
#define INT8 (PER_WORD == 4)
#define HADAMARD_CHUNKS 16
#define KEPT_CHUNKS 64

/* Without VNNI, two products must fit in 16 bits, which leaves a weight 7. */
#define WEIGHT_LIMIT (ASSEMBLY && !VNNI ? 63 : 127)

#if PER_WORD == 1
typedef floats sums;
#define as_sums as_floats

/* Adds to each lane the dot product of its word of activations and its word of weights. */
INLINE sums dot_add(sums total, words x, words w) {
  return as_floats(x) * as_floats(w) + total;
}

#elif PER_WORD == 2
typedef floats sums;
#define as_sums as_floats

INLINE sums dot_add(sums total, words x, words w) {
#if X86 && DOT_BF16
  __asm__("vdpbf16ps %2, %1, %0" : "+v"(total) : "v"(x), "v"(w));
  return total;
#else
  total = as_floats(x & 0xffff0000u) * as_floats(w & 0xffff0000u) + total;
  return as_floats(x << 16) * as_floats(w << 16) + total;
#endif
}

#else
typedef ints sums;
#define as_sums as_ints

INLINE sums dot_add(sums total, words x, words w) {
#if X86 && VNNI && LANES == 16
  __asm__("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(x), "v"(w));
#elif X86 && VNNI
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(x), "x"(w));
#elif X86
  words pairs;
  __asm__("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
          : "+v"(total), "=&v"(pairs)
          : "v"(x), "v"(w), "v"((words)0x00010001));
#else
  UNROLL
  for (int shift = 0; shift < 32; shift += 8)
    total += as_ints(x >> shift & 255) * (as_ints(w << (24 - shift)) >> 24);
#endif
  return total;
}
#endif

INLINE uint16 round_to_bf16(float16 values) {
  uint16 bits = as_uint16(values);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* Stores chunk `at` of a narrowed row of `width` values. Int8 takes values * scale + offset. */
INLINE void store_chunk(global uint *row, int at, int width, float16 values, float scale,
                        float offset) {
#if PER_WORD == 1
  store_some(values, (global float *)row + at * CHUNK, width - at * CHUNK);
#elif PER_WORD == 2
  STORE(ushort, 16, convert_ushort16(round_to_bf16(values)), at, row);
#else
  STORE(uchar, 16, convert_uchar16(as_uint16(values * scale + (ROUNDER + offset))), at, row);
#endif
}

/* Chunk `at` of a row, times the gain if there is one. */
INLINE float16 load_chunk(global const float *row, global const float *gain, int at, int width) {
  float16 values = load_some(row + at * CHUNK, width - at * CHUNK);
  return gain ? values * load_some(gain + at * CHUNK, width - at * CHUNK) : values;
}

/* Multiplies by the 16 x 16 Hadamard matrix. */
INLINE float16 turn_chunk(float16 v) {
  const float16 signs = (float16)(1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1);
  v = v * signs + v.s1032547698badcfe;
  v = v * signs.s0011001100110011 + v.s23016745ab89efcd;
  v = v * signs.s0000111100001111 + v.s45670123cdef89ab;
  return v * signs.s0000000011111111 + v.s89abcdef01234567;
}

/* Loads a block of `count` chunks, a constant power of four, turned as a whole. */
INLINE void load_turned(float16 *to, global const float *row, global const float *gain, int count) {
  float16 block[HADAMARD_CHUNKS];
  UP_TO (i, count, HADAMARD_CHUNKS) {
    block[i] = turn_chunk(gain ? load16(i, row) * load16(i, gain) : load16(i, row));
  }
  UNROLL
  for (int apart = 1; apart < HADAMARD_CHUNKS; apart *= 2)
    UP_TO (i, count - apart, HADAMARD_CHUNKS) {
      if (!(i & apart)) {
        float16 difference = block[i] - block[i + apart];
        block[i] += block[i + apart];
        block[i + apart] = difference;
      }
    }
  UP_TO (i, count, HADAMARD_CHUNKS) {
    to[i] = block[i] * (count == 4 ? 1 / 8.f : 1 / 16.f);
  }
}

/* How far a row may reach once it is scaled, and what is then added. */
typedef struct {
  float peak, offset;
  float length; /* of a half (halves.cl), or 0 */
} Range;

#define ACTIVATIONS (IN_HALVES ? (Range){127, 0, LONGEST_ACTIVATIONS} : (Range){127, 128, 0})
#define WEIGHTS(sparse)                                                           \
  (IN_HALVES && !(sparse) ? (Range){WEIGHT_LIMIT, WEIGHT_OFFSET, LONGEST_WEIGHTS} \
                          : (Range){WEIGHT_LIMIT, 0, 0})

/* Narrows `factor` * gain * row to int8. With `turn`, blocks of 16 and then 4 chunks are turned as
 * such, and those left over each alone. The scale needs a first pass, which keeps what it can for
 * the second. */
INLINE void narrow_to_int8(global uint *out, global const float *row, global const float *gain,
                           float factor, int width, bool turn, Range range) {
  int chunks = PIECES(width, 2 * CHUNK) * 2;
  int whole = turn ? width / CHUNK : 0;
  float16 kept[KEPT_CHUNKS], peaks = 0;
  float scale = 0, peak = 0, longest = 0;
  UNROLL
  for (int pass = 0; pass < 2; pass++) {
    for (int first = 0; first < chunks; first += KEPT_CHUNKS) {
      int count = min(chunks - first, KEPT_CHUNKS), i = pass && chunks <= KEPT_CHUNKS ? count : 0;
      UNROLL
      for (int size = HADAMARD_CHUNKS; size > 1; size /= 4)
        for (; i < count && first + i + size <= whole; i += size)
          load_turned(kept + i, row + (first + i) * CHUNK, gain ? gain + (first + i) * CHUNK : 0,
                      size);
      for (; i < count; i++) {
        float16 values = load_chunk(row, gain, first + i, width);
        kept[i] = turn ? turn_chunk(values) * (1 / 4.f) : values;
      }
      for (i = 0; i < count; i++)
        if (pass == 0)
          peaks = LARGER(peaks, fabs(kept[i]));
        else
          store_chunk(out, first + i, width, kept[i], scale, range.offset);
      if (range.length > 0 && pass == 0)
        longest = fmax(longest, longest_half(kept, count, largest16(peaks)));
    }
    peak = largest16(peaks);
    if (range.length > 0)
      peak = LARGER(longest * range.peak / range.length, peak);
    scale = peak > 1e-30f ? range.peak / peak : 0;
  }
  out[chunks * CHUNK / 4] = as_uint(peak / range.peak * factor);
}

INLINE void narrow_row(global uint *out, global const float *row, global const float *gain,
                       float factor, int width, bool turn, Range range) {
  if (INT8)
    narrow_to_int8(out, row, gain, factor, width, turn, range);
  else
    for (int at = 0; at < PIECES(width, CHUNK); at++)
      store_chunk(out, at, width, load_chunk(row, gain, at, width) * factor, 1, 0);
}

#endif
