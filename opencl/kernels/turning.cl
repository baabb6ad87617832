/* Normed and turned queries and keys (core/tensor/turning.h). Pair i of a head is its channels i
 * and i + width / 2, and a row of `table` holds the pairs' cosines and then their sines. */

typedef struct {
  int row;
  float direction, log_keys;
} Turn;

enum { QUERY, KEY, VALUE };

#if SPAN == 1
#define ODD_PAIRS(i) ((i) % 2)
#else
#define ODD_PAIRS(i) (span)(0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1)
#endif

typedef struct {
  span low, high;
} Pairs;

INLINE Pairs load_pairs(global const float *head, int i, int pairs) {
  return (Pairs){load_span(head, i, pairs), load_span(head + pairs, i, pairs)};
}

INLINE void store_pairs(span low, span high, global float *head, int i, int pairs) {
  store_span(low, head, i, pairs);
  store_span(high, head + pairs, i, pairs);
}

INLINE Pairs rotate_pairs(Pairs x, span cosine, span sine) {
  return (Pairs){x.low * cosine - x.high * sine, x.high * cosine + x.low * sine};
}

/* One team a head of a row. A value is a head with no gain, scale or turn. */
typedef struct {
  size_t at;
  int part, number, pairs;
  float scale, log_keys, factor, direction;
  global const float *gain, *angles;
} Turned;

#define TURNING                                                                            \
  global const float *x, global const float *query_gain, global const float *key_gain,     \
      global const float *head_gains, global const float *table, global const Turn *turns, \
      int first_part, int heads, int width, int by_series, float epsilon

INLINE Turned find_head(Team team, TURNING) {
  Turn turn = turns[get_group_id(1)];
  Turned head = {(get_group_id(1) * get_num_groups(0) + TASK) * width,
                 first_part + (int)TASK / heads, (int)TASK % heads, width / 2};
  span squares = 0;
  EACH_SPAN (i, width)
    squares += load_span(x + head.at, i, width) * load_span(x + head.at, i, width);
  float scale = 1 / sqrt(sum_spans(team, squares) / width + epsilon);
  head.scale = head.part == VALUE ? 1 : scale;
  head.log_keys = turn.log_keys;
  head.factor = head.part == QUERY && head_gains ? head_gains[head.number] * turn.log_keys : 1;
  head.direction = head.part == VALUE ? 0 : turn.direction;
  head.gain = head.part == QUERY ? query_gain : head.part == KEY ? key_gain : 0;
  head.angles = table + (size_t)(by_series ? turn.row * heads + head.number : turn.row) * width;
  return head;
}

#define FIND_HEAD(team)                                                                        \
  find_head(team, x, query_gain, key_gain, head_gains, table, turns, first_part, heads, width, \
            by_series, epsilon)

/* What some pairs of a head are made of. `turned` is 1 for those that turn, else 0. */
typedef struct {
  Pairs normed, gain;
  span turned, cosine, sine;
} Terms;

INLINE Terms load_terms(Turned head, global const float *x, int i, int by_series) {
  Pairs raw = load_pairs(x + head.at, i, head.pairs), turn = load_pairs(head.angles, i, head.pairs);
  span odd = ODD_PAIRS(i), turned = (by_series ? odd : 1 - odd) * fabs(head.direction);
  return (Terms){{raw.low * head.scale, raw.high * head.scale},
                 head.gain ? load_pairs(head.gain, i, head.pairs) : (Pairs){1, 1},
                 turned,
                 turned > 0 ? turn.low : 1,
                 turned > 0 ? turn.high * head.direction : 0};
}

INLINE Pairs weigh(Pairs x, Pairs gain, float factor) {
  return (Pairs){x.low * gain.low * factor, x.high * gain.high * factor};
}

TEAM_KERNEL void turn_heads(global float *y, TURNING) {
  FORM_TEAM(team);
  Turned head = FIND_HEAD(team);
  EACH_SPAN (i, head.pairs) {
    Terms t = load_terms(head, x, i, by_series);
    Pairs turned = rotate_pairs(weigh(t.normed, t.gain, head.factor), t.cosine, t.sine);
    store_pairs(turned.low, turned.high, y + head.at, i, head.pairs);
  }
}

/* `d_gains` and `d_table`, shaped like x, and `d_heads` [rows, heads] get each head's share of
 * those gradients. The last two may be NULL. */
TEAM_KERNEL void turn_heads_backward(global float *dx, global float *d_gains, global float *d_table,
                                     global float *d_heads, global const float *dy, TURNING) {
  FORM_TEAM(team);
  Turned head = FIND_HEAD(team);
  span products = 0;
  EACH_SPAN (i, head.pairs) {
    Terms t = load_terms(head, x, i, by_series);
    Pairs d = load_pairs(dy + head.at, i, head.pairs), a = weigh(t.normed, t.gain, head.factor);
    Pairs shares = weigh(rotate_pairs(d, t.cosine, -t.sine), t.normed, 1);
    products += shares.low * t.gain.low + shares.high * t.gain.high;
    store_pairs(shares.low * head.factor, shares.high * head.factor, d_gains + head.at, i,
                head.pairs);
    if (d_table)
      store_pairs((d.low * a.low + d.high * a.high) * t.turned,
                  (d.high * a.low - d.low * a.high) * t.turned * head.direction, d_table + head.at,
                  i, head.pairs);
  }
  float total = sum_spans(team, products);
  if (MEMBER == 0 && d_heads && head.part == QUERY)
    d_heads[get_group_id(1) * heads + head.number] = total * head.log_keys;
  float along = head.part == VALUE ? 0 : total * head.factor / width;
  EACH_SPAN (i, head.pairs) {
    Terms t = load_terms(head, x, i, by_series);
    Pairs d = rotate_pairs(load_pairs(dy + head.at, i, head.pairs), t.cosine, -t.sine);
    d = weigh(d, t.gain, head.factor);
    store_pairs((d.low - t.normed.low * along) * head.scale,
                (d.high - t.normed.high * along) * head.scale, dx + head.at, i, head.pairs);
  }
}

/* One team a head of a series, whose tokens are a run (first, count). With `dy`, it writes the
 * gradient of the sums over those tokens. */
TEAM_KERNEL void phases(global float *out, global const float *dy, global const float *signals,
                        global const float *rotary, global const int2 *runs,
                        global const int *distances, int width) {
  size_t heads = get_num_groups(0), at = (get_group_id(1) * heads + TASK) * width;
  int2 run = runs[get_group_id(1)];
  float share = 1.f / max(run.y, 1);
  EACH_SPAN (i, width / 2) {
    span real = 0, imaginary = 0;
    for (int token = run.x; token < run.x + run.y; token++) {
      Pairs wave = load_pairs(rotary + (size_t)distances[token] * width, i, width / 2);
      real += signals[token * heads + TASK] * wave.low;
      imaginary += signals[token * heads + TASK] * wave.high;
    }
    real = 1 + real * share;
    imaginary *= share;
    span square = real * real + imaginary * imaginary, inverse = 1 / sqrt(fmax(square, FLT_MIN));
    span cosine = square == 0 ? 1 : real * inverse, sine = imaginary * inverse;
    if (dy) {
      Pairs d = load_pairs(dy + at, i, width / 2);
      span d_angle = square == 0 ? 0 : (d.high * cosine - d.low * sine) * inverse * share;
      store_pairs(-sine * d_angle, cosine * d_angle, out + at, i, width / 2);
    } else {
      store_pairs(cosine, sine, out + at, i, width / 2);
    }
  }
}

/* The same teams. Tokens outside the runs are not written. */
TEAM_KERNEL void signals_backward(global float *d_signals, global const float *d_sums,
                                  global const float *rotary, global const int2 *runs,
                                  global const int *distances, int width) {
  size_t heads = get_num_groups(0);
  int2 run = runs[get_group_id(1)];
  d_sums += (get_group_id(1) * heads + TASK) * width;
  EACH_VALUE (i, run.y) {
    global const float *wave = rotary + (size_t)distances[run.x + i] * width;
    float16 total = 0;
    for (int c = 0; c < width; c += 16)
      total += load_some(d_sums + c, width - c) * load_some(wave + c, width - c);
    d_signals[(run.x + i) * heads + TASK] = sum16(total);
  }
}
