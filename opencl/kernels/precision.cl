/* The three precisions of a product, behind one dot-product primitive.
 *
 * A 32-bit word holds PER_WORD neighbouring values: one f32, two bf16 or four int8.
 *
 * A narrowed row is `depth` words. Below f32 it is padded with zeros to whole CHUNKs of values.
 * An int8 row is followed by its scale, so no row affects another. For dense products both sides
 * are first turned by the same Hadamard blocks, which spreads outliers and leaves the product as
 * it was. Int8 activations are unsigned: dense ones have 128 added.
 *
 * A packed matrix is a run of panels, each for PANEL or SPARSE_PANEL outputs:
 *   dense   [depth][PANEL] words, a word holding neighbouring inputs of one output
 *   sparse  [depth * PER_WORD][SPARSE_PANEL / PER_WORD] words, a word holding one input's weights
 *           for outputs LANES apart
 * Each panel ends with its outputs' scales, then with the values that their sums start from. */

#ifdef PER_WORD

#define CHUNK 16
#define PANEL (LANES * TILE_VECTORS)
#define SPARSE_PANEL 64
#define INT8 (PER_WORD == 4)
#define HADAMARD_CHUNKS 16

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
  static constant words ones = (words)0x00010001;
  words pairs;
  __asm__("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
          : "+v"(total), "=&v"(pairs)
          : "v"(x), "v"(w), "m"(ones));
#else
  UNROLL
  for (int shift = 0; shift < 32; shift += 8)
    total += as_ints(x >> shift & 255) * (as_ints(w << (24 - shift)) >> 24);
#endif
  return total;
}
#endif

/* Stores chunk `at` of a narrowed row of `width` values. Int8 takes values * scale + offset. */
INLINE void store_chunk(global uint *row, int at, int width, float16 values, float scale,
                        float offset) {
#if PER_WORD == 1
  store_some(values, (global float *)row + at * CHUNK, width - at * CHUNK);
#elif PER_WORD == 2
  uint16 bits = as_uint16(values);
  vstore16(convert_ushort16((bits + 0x7fff + (bits >> 16 & 1)) >> 16), at, (global ushort *)row);
#else
  vstore16(convert_uchar16(as_uint16(values * scale + (ROUNDER + offset))), at,
           (global uchar *)row);
#endif
}

/* Chunk `at` of a row, times the gain if there is one. */
INLINE float16 load_chunk(global const float *row, global const float *gain, int at, int width) {
  float16 values = load_some(row + at * CHUNK, width - at * CHUNK);
  return gain ? values * load_some(gain + at * CHUNK, width - at * CHUNK) : values;
}

/* Loads `count` chunks, a power of two, and turns them by the Hadamard matrix of that size. */
INLINE void load_turned(float16 *block, int count, global const float *row,
                        global const float *gain, int first, int width) {
  const float16 a = (float16)(1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1);
  for (int i = 0; i < count; i++) {
    float16 v = load_chunk(row, gain, first + i, width);
    v = v * a + v.s1032547698badcfe;
    v = v * a.s0011001100110011 + v.s23016745ab89efcd;
    v = v * a.s0000111100001111 + v.s45670123cdef89ab;
    block[i] = v * a.s0000000011111111 + v.s89abcdef01234567;
  }
  for (int apart = 1; apart < count; apart *= 2)
    for (int pair = 0; pair < count / 2; pair++) {
      int i = pair + (pair & -apart);
      float16 first_half = block[i], second_half = block[i + apart];
      block[i] = first_half + second_half;
      block[i + apart] = first_half - second_half;
    }
}

/* Narrows `factor` * gain * row to int8 in [-limit, limit] + offset, turned if `turn` is set.
 * The turn is done twice, to find the scale and to apply it, so rows may have any width. */
INLINE void narrow_to_int8(global uint *out, global const float *row, global const float *gain,
                           float factor, int width, bool turn, float limit, float offset) {
  int chunks = PIECES(width, CHUNK), count = turn ? min(chunks & -chunks, HADAMARD_CHUNKS) : 1;
  float16 block[HADAMARD_CHUNKS], peaks = 0;
  float scale = 0, peak = 0;
  for (int pass = 0; pass < 2; pass++) {
    for (int first = 0; first < chunks; first += count) {
      if (turn)
        load_turned(block, count, row, gain, first, width);
      else
        block[0] = load_chunk(row, gain, first, width);
      for (int i = 0; i < count; i++)
        if (pass == 0)
          peaks = LARGER(peaks, fabs(block[i]));
        else
          store_chunk(out, first + i, width, block[i], scale, offset);
    }
    peak = largest16(peaks);
    scale = peak > 1e-30f ? limit / peak : 0;
  }
  out[chunks * CHUNK / 4] = as_uint(peak / limit * factor * (turn ? rsqrt(16.f * count) : 1));
}

INLINE void narrow_row(global uint *out, global const float *row, global const float *gain,
                       float factor, int width, bool turn, float limit, float offset) {
  if (INT8)
    narrow_to_int8(out, row, gain, factor, width, turn, limit, offset);
  else
    for (int at = 0; at < PIECES(width, CHUNK); at++)
      store_chunk(out, at, width, load_chunk(row, gain, at, width) * factor, 1, 0);
}

#endif
