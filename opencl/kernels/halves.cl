/* Dense int8 products without VNNI. Widening a sum costs as much as multiplying, so a RUN of words
 * is first added up in the two 16-bit halves of a word.
 *
 * That is exact. A half's 16 activations and 16 weights are scaled to lengths whose product fits in
 * 16 bits, and by Cauchy and Schwarz so does their dot product. Weights are unsigned here, so a
 * half starts from what cancels their offset, and may wrap around on its way. */

#ifdef PER_WORD

#define IN_HALVES (PER_WORD == 4 && ASSEMBLY && !VNNI)
#define RUN 8

/* Rounding can add 2 to each. */
#define LONGEST_ACTIVATIONS 254
#define LONGEST_WEIGHTS 125
#define WEIGHT_OFFSET 64

/* The length of the longest half in `count` chunks. Their `peak` keeps the squares in range. */
INLINE float longest_half(const float16 *chunks, int count, float peak) {
  float2 most = 0;
  float unit = peak > 1e-30f ? 1 / peak : 0;
  for (int i = 0; i < count; i += 2) {
    float16 first = chunks[i] * unit, second = chunks[i + 1] * unit;
    float16 squares = first * first + second * second;
    float8 eight = squares.lo + squares.hi;
    float4 four = eight.lo + eight.hi;
    most = LARGER(most, four.even + four.odd);
  }
  return peak * sqrt(LARGER(most.x, most.y));
}

/* The word that a run's halves start from. */
INLINE uint start_of_halves(global const uint *run) {
  short16 both = convert_short16(LOAD(char, 16, 0, run)) + convert_short16(LOAD(char, 16, 1, run));
  short8 eight = both.lo + both.hi;
  int4 four = convert_int4(eight.lo + eight.hi);
  return as_uint(convert_ushort2((four.even + four.odd) * -WEIGHT_OFFSET));
}

INLINE words add_to_halves(words halves, words x, words w) {
#if X86
  words pairs;
  __asm__ volatile("vpmaddubsw %2, %3, %1; vpaddw %1, %0, %0"
                   : "+v"(halves), "=&v"(pairs)
                   : "v"(x), "v"(w));
#else
  UNROLL
  for (int shift = 0; shift < 32; shift += 8) {
    words product = as_words(as_ints(x << (24 - shift)) >> 24) * (w >> shift & 255);
    halves = shift < 16 ? (halves & 0xffff0000u) | (halves + product & 0xffff)
                        : halves + (product << 16);
  }
#endif
  return halves;
}

/* The halves leave no register for `total`. */
INLINE void widen_halves(ints *total, words halves) {
#if X86
  __asm__ volatile("vpmaddwd %2, %1, %1; vpaddd %0, %1, %1; vmovaps %1, %0"
                   : "+m"(*total), "+v"(halves)
                   : "m"(*(words[]){(words)0x00010001}));
#else
  *total += (as_ints(halves << 16) >> 16) + (as_ints(halves) >> 16);
#endif
}

#endif
