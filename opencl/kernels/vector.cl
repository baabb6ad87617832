/* Vectors as wide as the target's registers. Every program starts with this file.
 *
 * The host sets LANES, TILE_VECTORS, ASSEMBLY, VNNI and DOT_BF16 (target.c). Assembly is used
 * only if the kernel compiler targets those registers too, so a simulator or an unexpected driver
 * runs the same layouts in plain OpenCL C. */

#if ASSEMBLY && (LANES == 16 ? defined(__AVX512BW__) : defined(__AVX2__))
#define X86 1
#else
#define X86 0
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

/* A loop of `count` turns, where that only becomes a constant once the function is inlined. The
 * compiler would unroll a plain loop before then, and badly. */
#define UP_TO(i, count, most)      \
  UNROLL                           \
  for (int i = 0; i < (most); i++) \
    if (i < (count))
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define PIECES(count, size) (((count) + (size)-1) / (size))

typedef JOIN(float, LANES) floats;
typedef JOIN(int, LANES) ints;
typedef JOIN(uint, LANES) words;
#define as_floats JOIN(as_float, LANES)
#define as_ints JOIN(as_int, LANES)
#define as_words JOIN(as_uint, LANES)
#define to_floats JOIN(convert_float, LANES)

/* Vector `i` from `pointer` on, which need not be aligned. On x86 this is one instruction, where
 * PoCL's vload and vstore may take dozens. */
#if X86
#define UNALIGNED(space, type, n, i, pointer) \
  ((space struct { JOIN(type, n) vector; } __attribute__((packed, may_alias)) *)(pointer))[i].vector
#define LOAD(type, n, i, from) UNALIGNED(global, type, n, i, from)
#define STORE(type, n, values, i, to) (UNALIGNED(global, type, n, i, to) = (values))
#else
#define LOAD(type, n, i, from) JOIN(vload, n)(i, (global const type *)(from))
#define STORE(type, n, values, i, to) JOIN(vstore, n)(values, i, (global type *)(to))
#endif
#define load(i, from) LOAD(float, LANES, i, from)
#define store(values, i, to) STORE(float, LANES, values, i, to)
#define load16(i, from) LOAD(float, 16, i, from)
#define store16(values, i, to) STORE(float, 16, values, i, to)

/* A register tile is TILE_ROWS x TILE_VECTORS sums: 24 of AVX-512's registers, 12 of AVX2's. */
#define TILE_ROWS 6

/* Unlike fmax(), this costs one instruction. A NaN in `b` comes through. */
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Adding this leaves a float's nearest integer in its low bits. */
#define ROUNDER 0x1.8p23f

#if X86
#define FETCH(address) __asm__("prefetcht1 (%0)" : : "r"(address))
#else
#define FETCH(address)
#endif

/* Hides how an offset was made, or the compiler would make it again in every turn of a loop. */
INLINE size_t in_register(size_t offset) {
#if X86
  __asm__("" : "+r"(offset));
#endif
  return offset;
}

INLINE float sum8(float8 v) {
  float4 four = v.lo + v.hi;
  float2 two = four.lo + four.hi;
  return two.x + two.y;
}

INLINE float largest8(float8 v) {
  float4 four = LARGER(v.lo, v.hi);
  float2 two = LARGER(four.lo, four.hi);
  return LARGER(two.x, two.y);
}

INLINE float sum16(float16 v) {
  return sum8(v.lo + v.hi);
}

INLINE float largest16(float16 v) {
  return largest8(LARGER(v.lo, v.hi));
}

#define sum_lanes JOIN(sum, LANES)
#define largest_lane JOIN(largest, LANES)

/* The first `count` of 16 values, then zeros. */
INLINE float16 load_some(global const float *from, int count) {
  if (count >= 16)
    return load16(0, from);
  float some[16];
  for (int i = 0; i < 16; i++)
    some[i] = i < count ? from[i] : 0;
  return vload16(0, some);
}

INLINE void store_some(float16 values, global float *to, int count) {
  if (count >= 16) {
    store16(values, 0, to);
    return;
  }
  float some[16];
  vstore16(values, 0, some);
  for (int i = 0; i < count; i++)
    to[i] = some[i];
}

/* Zeroes all but the first `count` values. */
INLINE float16 keep_some(float16 values, int count) {
  return (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) < count ? values : 0;
}

/* Transposes an array of `n` vectors, each of `n` floats and of this `type`. */
#define TRANSPOSE(type, n, square)                                                 \
  UNROLL                                                                           \
  for (int stage = 1; stage < n; stage *= 2) {                                     \
    type next[n];                                                                  \
    UNROLL                                                                         \
    for (int pair = 0; pair < n / 2; pair++) {                                     \
      next[pair] = (type)(square[2 * pair].even, square[2 * pair + 1].even);       \
      next[pair + n / 2] = (type)(square[2 * pair].odd, square[2 * pair + 1].odd); \
    }                                                                              \
    UNROLL                                                                         \
    for (int each = 0; each < n; each++)                                           \
      square[each] = next[each];                                                   \
  }
