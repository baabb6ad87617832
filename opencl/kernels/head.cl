/* One attention head of HEAD channels, for attention and its gradient. */

#ifdef HEAD

#define HEAD_VECTORS PIECES(HEAD, LANES)
#define PADDED (HEAD_VECTORS * LANES)

typedef union {
  floats vectors[HEAD_VECTORS];
  float values[PADDED];
} Head;

/* `turn` is NULL, or the HEAD / 2 cosines and then sines that rotate channel i with i + HEAD / 2.
 */
INLINE void load_head(Head *to, global const float *from, global const float *turn) {
#if HEAD % (2 * LANES) == 0
  UNROLL
  for (int v = 0; v < HEAD_VECTORS / 2; v++) {
    floats u = load(v, from), w = load(v, from + HEAD / 2);
    floats c = turn ? load(v, turn) : 1, s = turn ? load(v, turn + HEAD / 2) : 0;
    to->vectors[v] = turn ? u * c - w * s : u;
    to->vectors[v + HEAD_VECTORS / 2] = turn ? w * c + u * s : w;
  }
#else
  for (int i = 0; i < PADDED; i++)
    to->values[i] = i < HEAD ? from[i] : 0;
  for (int i = 0; turn && i < HEAD / 2; i++) {
    float u = from[i], w = from[i + HEAD / 2], c = turn[i], s = turn[i + HEAD / 2];
    to->values[i] = u * c - w * s;
    to->values[i + HEAD / 2] = w * c + u * s;
  }
#endif
}

/* Transposes LANES vectors; the strides count vectors. */
INLINE void transpose_square(floats *to, int to_stride, const floats *from, int from_stride) {
  floats square[LANES];
  UNROLL
  for (int i = 0; i < LANES; i++)
    square[i] = from[i * from_stride];
  TRANSPOSE(floats, LANES, square);
  UNROLL
  for (int i = 0; i < LANES; i++)
    to[i * to_stride] = square[i];
}

/* Turns LANES heads into a vector for each channel; those lie `stride` apart. */
INLINE void transpose_heads(floats *channels, int stride, const Head *heads) {
  for (int v = 0; v < HEAD_VECTORS; v++)
    transpose_square(channels + v * LANES * stride, stride, heads->vectors + v, HEAD_VECTORS);
}

#endif
