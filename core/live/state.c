#include "core/live/state.h"

#include "core/live/entries.h"

/* A file is replaced once it is this much larger than twice what the stream holds. */
#define SPARE_BYTES (1 << 20)

/* While it is, each byte of changes is followed by this many of copied sensors. */
#define COPY_RATIO 4

/* Catching up starts each block with this many bytes of sensors. */
#define CATCH_UP_BYTES (256 << 10)

#define IDENTITY_LENGTH 16

static void add_receipt(PtState *state, guint64 receipt) {
  *(guint64 *)pt_queue_insert(&state->receipts, state->receipts.count) = receipt;
  if (state->receipts.count > PT_STATE_RECEIPTS)
    pt_queue_drop_first(&state->receipts, 1);
}

static void pack_receipts(const PtState *state, guint count) {
  pt_pack_int(state->live->log, PT_ENTRY_RECEIPTS);
  pt_pack_int(state->live->log, (gint64)state->stored);
  pt_pack_int(state->live->log, count);
  if (count)
    pt_pack_words(state->live->log, pt_queue_at(&state->receipts, state->receipts.count - count),
                  count);
}

static void read_receipts(PtState *state, PtUnpack *entry) {
  state->stored = pt_unpack_within(entry, 0, G_MAXINT64 / 2);
  for (guint count = pt_unpack_count(entry, 8); count > 0; count--) {
    guint64 receipt;
    pt_unpack_words(entry, &receipt, 1);
    add_receipt(state, receipt);
  }
}

/* A file starts with all that the stream holds, but for its sensors. */
static void pack_head(PtState *state) {
  PtLive *live = state->live;
  live->generation++;
  pt_pack_int(live->log, PT_ENTRY_HEAD);
  pt_pack_text(live->log, state->identity);
  pt_pack_int(live->log, g_strv_length(state->settings) / 2);
  for (char **text = state->settings; *text; text++)
    pt_pack_text(live->log, *text);
  pack_receipts(state, state->receipts.count);
  for (guint i = 0; i < live->news.items->len; i++)
    pt_entry_event(live, live->news.items->pdata[i]);
}

static gboolean check_setting(const PtState *state, const char *name, const char *before,
                              GError **error) {
  for (char **setting = state->settings; *setting; setting += 2)
    if (g_str_equal(setting[0], name) && !g_str_equal(setting[1], before))
      return pt_fail(error, PT_ERROR_SETTING,
                     "it was made with %s=%.80s, not %.80s; use that, or name a new folder", name,
                     before, setting[1]);
  return TRUE;
}

static gboolean read_head(PtState *state, PtUnpack *entry, GError **error) {
  g_free(state->identity);
  state->identity = g_strndup(pt_unpack_text(entry), IDENTITY_LENGTH);
  state->live->generation++;
  pt_queue_clear(&state->receipts);
  pt_news_forget_all(&state->live->news);
  for (guint count = pt_unpack_count(entry, 4); count > 0; count--) {
    const char *name = pt_unpack_text(entry), *value = pt_unpack_text(entry);
    if (!entry->failed && !check_setting(state, name, value, error))
      return FALSE;
  }
  return TRUE;
}

gboolean pt_state_read_block(gpointer state, PtUnpack *block, GError **error) {
  PtState *self = state;
  while (block->left && !block->failed) {
    PtEntry kind =
        pt_unpack_within(block, PT_ENTRY_HEAD, self->identity ? PT_ENTRY_EVENT : PT_ENTRY_HEAD);
    if (kind == PT_ENTRY_HEAD && !read_head(self, block, error))
      return FALSE;
    if (kind == PT_ENTRY_RECEIPTS)
      read_receipts(self, block);
    else if (kind != PT_ENTRY_HEAD)
      pt_entry_apply(self->live, kind, block);
  }
  return TRUE;
}

static void list_uncopied(PtState *state) {
  g_autoptr(GPtrArray) sensors = pt_roster_list(&state->live->roster);
  g_ptr_array_set_size(state->to_copy, 0);
  for (guint i = sensors->len; i-- > 0;)
    if (((PtSensor *)sensors->pdata[i])->generation != state->live->generation)
      g_ptr_array_add(state->to_copy, g_ref_string_acquire(((PtSensor *)sensors->pdata[i])->id));
}

static void copy_sensors(PtState *state, gsize bytes) {
  PtLive *live = state->live;
  for (gsize end = live->log->len + bytes; state->to_copy->len && live->log->len < end;) {
    PtSensor *sensor =
        pt_roster_find(&live->roster, state->to_copy->pdata[state->to_copy->len - 1]);
    if (sensor && sensor->generation != live->generation)
      pt_entry_sensor(live, sensor);
    g_ptr_array_set_size(state->to_copy, (int)state->to_copy->len - 1);
  }
}

static void take_log(PtLive *live, GByteArray **block) {
  GByteArray *empty = g_byte_array_set_size(*block, 0);
  *block = live->log;
  live->log = empty;
}

static gboolean needs_new_file(const PtState *state) {
  const PtLive *live = state->live;
  gsize held = live->roster.bytes + live->news.bytes + pt_queue_bytes(&state->receipts);
  return !state->journal->copying &&
         (state->journal->size == 0 || state->journal->size > 2 * held + SPARE_BYTES);
}

void pt_state_prepare(PtState *state, GBytes *receipts) {
  PtLive *live = state->live;
  gsize size = 0;
  const guint64 *words = receipts ? g_bytes_get_data(receipts, &size) : NULL;
  for (gsize i = 0; i < size / 8; i++)
    add_receipt(state, words[i]);
  state->stored += live->intake.counts[PT_COUNT_SAMPLES] - state->counted;
  state->counted = live->intake.counts[PT_COUNT_SAMPLES];
  if (live->log->len || size)
    pack_receipts(state, MIN(size / 8, state->receipts.count));
  copy_sensors(state, (gsize)COPY_RATIO * live->log->len);
  take_log(live, &state->changes);
  if (needs_new_file(state)) {
    pack_head(state);
    list_uncopied(state);
  }
  take_log(live, &state->head);
}

gboolean pt_state_write(PtState *state, GError **error) {
  PtJournal *journal = state->journal;
  if (journal->file < 0 && journal->size > 0)
    return pt_fail(error, PT_ERROR_INPUT, "an earlier write to the state folder %s failed",
                   journal->folder);
  return (state->changes->len == 0 || pt_journal_append(journal, state->changes, error)) &&
         (state->head->len == 0 || pt_journal_begin(journal, state->head, error)) &&
         (!journal->copying || state->to_copy->len || pt_journal_end_copy(journal, error));
}

gboolean pt_state_catch_up(PtState *state, GError **error) {
  list_uncopied(state);
  do {
    copy_sensors(state, CATCH_UP_BYTES);
    pt_state_prepare(state, NULL);
    if (!pt_state_write(state, error))
      return FALSE;
  } while (state->to_copy->len);
  return TRUE;
}

static char *make_identity(void) {
  g_autofree char *uuid = g_uuid_string_random();
  g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_MD5, uuid, -1);
  return g_strndup(digits, IDENTITY_LENGTH);
}

PtState *pt_state_open(const char *folder, PtLive *live, const char *const *settings,
                       GError **error) {
  PtState *state = g_new(PtState, 1);
  *state =
      (PtState){live,
                .settings = g_strdupv((GStrv)settings),
                .receipts.size = 8,
                .to_copy = g_ptr_array_new_with_free_func((GDestroyNotify)g_ref_string_release),
                .changes = g_byte_array_new(),
                .head = g_byte_array_new()};
  state->journal = pt_journal_open(folder, pt_state_read_block, state, error);
  if (error && g_error_matches(*error, PT_ERROR, PT_ERROR_SETTING))
    g_prefix_error(error, "the state folder %s does not fit: ", folder);
  memset(live->intake.counts, 0, sizeof live->intake.counts);
  g_ptr_array_set_size(live->intake.notes, 0);
  state->identity = state->identity ? state->identity : make_identity();
  live->log = g_byte_array_new();
  if (state->journal && state->journal->torn)
    pt_intake_note(&live->intake,
                   "the last write to the state folder %s was unfinished, and is dropped", folder);
  if (state->journal && pt_state_catch_up(state, error))
    return state;
  pt_state_free(state);
  return NULL;
}

void pt_state_free(PtState *state) {
  g_clear_pointer(&state->journal, pt_journal_free);
  g_strfreev(state->settings);
  g_free(state->identity);
  pt_queue_clear(&state->receipts);
  g_ptr_array_unref(state->to_copy);
  g_byte_array_unref(state->changes);
  g_byte_array_unref(state->head);
  g_free(state);
}
