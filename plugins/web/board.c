#include "plugins/web/board.h"

#include "core/watch/records.h"
#include "plugins/base/batch.h"
#include "plugins/web/card.h"

#define LATEST_ALERTS 100

struct PtBoard {
  GMutex lock;
  GHashTable *cards; /* a set, which owns them */
  GSequence *order;
  GQueue ages;
  gsize bytes, most_bytes;
  GHashTable *raised; /* id -> GArray of PtAlert */
  GArray *latest;     /* PtAlert, oldest first */
};

static guint hash_card(gconstpointer key) {
  const PtCard *card = key;
  return 31 * g_str_hash(card->id) + g_str_hash(card->target);
}

static int compare_cards(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
  const PtCard *first = a, *second = b;
  int order = strverscmp(first->id, second->id);
  return order ? order : strcmp(first->target, second->target);
}

static gboolean same_card(gconstpointer a, gconstpointer b) {
  const PtCard *first = a, *second = b;
  return g_str_equal(first->id, second->id) && g_str_equal(first->target, second->target);
}

PtBoard *pt_board_new(gsize most_bytes) {
  PtBoard *board = g_new(PtBoard, 1);
  *board = (PtBoard){
      .cards = g_hash_table_new_full(hash_card, same_card, (GDestroyNotify)pt_card_free, NULL),
      .order = g_sequence_new(NULL),
      .most_bytes = most_bytes,
      .raised =
          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
      .latest = pt_alerts_new(),
  };
  g_mutex_init(&board->lock);
  return board;
}

void pt_board_free(PtBoard *board) {
  g_sequence_free(board->order);
  g_hash_table_unref(board->cards);
  g_hash_table_unref(board->raised);
  g_array_unref(board->latest);
  g_mutex_clear(&board->lock);
  g_free(board);
}

static PtCard *find_card(const PtBoard *board, const char *id, const char *target) {
  return g_hash_table_lookup(board->cards, &(PtCard){(char *)id, (char *)target});
}

/* The card, made if need be, as the most recently changed. */
static PtCard *touch_card(PtBoard *board, const char *id, const char *target) {
  PtCard *card = find_card(board, id, target);
  if (card) {
    g_queue_unlink(&board->ages, &card->age);
  } else {
    card = pt_card_new(id, target);
    card->place = g_sequence_insert_sorted(board->order, card, compare_cards, NULL);
    g_hash_table_add(board->cards, card);
    board->bytes += card->bytes;
  }
  g_queue_push_tail_link(&board->ages, &card->age);
  return card;
}

static void forget_oldest(PtBoard *board) {
  PtCard *card = g_queue_pop_head_link(&board->ages)->data;
  board->bytes -= card->bytes;
  g_sequence_remove(card->place);
  g_hash_table_remove(board->cards, card);
}

static void add_forecast(PtBoard *board, const PtForecast *forecast) {
  for (int row = 0; row < forecast->n_rows; row++) {
    PtCard *card = touch_card(board, forecast->window->id, forecast->window->names[row]);
    board->bytes -= card->bytes;
    pt_card_set_forecast(card, forecast, row);
    board->bytes += card->bytes;
  }
}

static void append_alert(GArray *alerts, PtAlert alert) {
  g_ref_string_acquire(alert.id);
  g_ref_string_acquire(alert.target);
  g_ref_string_acquire(alert.rule);
  g_array_append_val(alerts, alert);
}

static void add_alert(PtBoard *board, const PtAlert *alert) {
  GArray *raised = g_hash_table_lookup(board->raised, alert->id);
  if (!raised)
    g_hash_table_insert(board->raised, g_strdup(alert->id), raised = pt_alerts_new());
  for (guint i = raised->len; i > 0; i--) {
    const PtAlert *old = &g_array_index(raised, PtAlert, i - 1);
    if (g_str_equal(old->target, alert->target) && g_str_equal(old->rule, alert->rule))
      g_array_remove_index(raised, i - 1);
  }
  if (alert->state == PT_ALERT_RAISED || alert->state == PT_ALERT_STANDING)
    append_alert(raised, *alert);
  if (raised->len == 0)
    g_hash_table_remove(board->raised, alert->id);
  if (board->latest->len == LATEST_ALERTS)
    g_array_remove_index(board->latest, 0);
  append_alert(board->latest, *alert);
}

void pt_board_update(PtBoard *board, GstBuffer *batch) {
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  const GArray *arrivals = pt_batch_get(batch, "arrivals"), *alerts = pt_batch_get(batch, "alerts");
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&board->lock);
  for (guint i = 0; i < forecasts->len; i++)
    add_forecast(board, forecasts->pdata[i]);
  for (guint i = 0; arrivals && i < arrivals->len; i++) {
    const PtArrival *arrival = &g_array_index(arrivals, PtArrival, i);
    pt_card_observe(touch_card(board, arrival->id, arrival->target), arrival);
  }
  for (guint i = 0; alerts && i < alerts->len; i++)
    add_alert(board, &g_array_index(alerts, PtAlert, i));
  while (board->bytes > board->most_bytes)
    forget_oldest(board);
}

/* With no card, every alert does. */
static gboolean concerns(const PtAlert *alert, const PtCard *card) {
  return !card || (g_str_equal(alert->id, card->id) &&
                   (!*alert->target || g_str_equal(alert->target, card->target)));
}

/* Newest first. `alerts` may be NULL. */
static void write_alerts(GString *text, const GArray *alerts, const PtCard *card) {
  const char *separator = "";
  g_string_append_c(text, '[');
  for (guint i = alerts ? alerts->len : 0; i > 0; i--) {
    if (!concerns(&g_array_index(alerts, PtAlert, i - 1), card))
      continue;
    pt_write_alert(g_string_append(text, separator), &g_array_index(alerts, PtAlert, i - 1),
                   PT_FORMAT_JSON_LINES);
    separator = ",";
  }
  g_string_append_c(text, ']');
}

static void write_raised(const PtBoard *board, const PtCard *card, GString *text) {
  g_string_append(text, ",\"raised\":");
  write_alerts(text, g_hash_table_lookup(board->raised, card->id), card);
}

static gboolean is_listed(const PtBoard *board, const PtCard *card, const PtListing *listing) {
  const GArray *raised = listing->alerting ? g_hash_table_lookup(board->raised, card->id) : NULL;
  gboolean alerting = FALSE;
  for (guint i = 0; raised && i < raised->len; i++)
    alerting = alerting || concerns(&g_array_index(raised, PtAlert, i), card);
  return alerting == listing->alerting &&
         (!listing->search || strcasestr(card->id, listing->search) ||
          strcasestr(card->target, listing->search));
}

void pt_board_write_list(PtBoard *board, const PtListing *listing, GString *text) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&board->lock);
  guint matching = 0;
  g_string_append(text, "{\"series\":[");
  for (GSequenceIter *place = g_sequence_get_begin_iter(board->order);
       !g_sequence_iter_is_end(place); place = g_sequence_iter_next(place)) {
    const PtCard *card = g_sequence_get(place);
    if (!is_listed(board, card, listing) || matching++ < listing->offset ||
        matching - listing->offset > listing->limit)
      continue;
    pt_card_write_summary(card, g_string_append(text, matching > listing->offset + 1 ? ",{" : "{"));
    write_raised(board, card, text);
    g_string_append_c(text, '}');
  }
  g_string_append_printf(text, "],\"matching\":%u,\"total\":%u}", matching, board->ages.length);
}

void pt_board_write_alerts(PtBoard *board, GString *text) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&board->lock);
  write_alerts(text, board->latest, NULL);
}

gboolean pt_board_write_series(PtBoard *board, const char *id, const char *target, GString *text) {
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&board->lock);
  const PtCard *card = find_card(board, id, target);
  if (!card)
    return FALSE;
  pt_card_write_detail(card, g_string_append_c(text, '{'));
  write_raised(board, card, text);
  write_alerts(g_string_append(text, ",\"alerts\":"), board->latest, card);
  g_string_append_c(text, '}');
  return TRUE;
}
