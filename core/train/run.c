#include "core/train/run.h"

#include <errno.h>
#include <math.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT_VERSION 1

void pt_run_free(PtRun *run) {
  if (run->log)
    (void)fclose(run->log);
  g_free(run->folder);
  g_free(run->state_path);
  g_free(run->log_path);
  g_free(run->identity);
  g_free(run);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtRun, pt_run_free)

static gboolean fail_to_write(const PtRun *run, GError **error) {
  return pt_fail(error, PT_ERROR_INPUT, "cannot write %s: %s", run->log_path, g_strerror(errno));
}

static double get_number(const PtSafetensors *state, const char *key) {
  const char *text = g_hash_table_lookup(state->metadata, key);
  return text ? g_ascii_strtod(text, NULL) : NAN;
}

static void set_number(PtSafetensors *state, const char *key, double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  g_hash_table_insert(state->metadata, g_strdup(key),
                      g_strdup(g_ascii_dtostr(text, sizeof text, value)));
}

static int get_count(const PtSafetensors *state, const char *key) {
  double count = get_number(state, key);
  return count >= 0 && count < G_MAXINT ? (int)count : 0;
}

static gboolean restore(PtRun *run, GError **error) {
  g_autoptr(PtSafetensors) state = pt_safetensors_open(run->state_path, error);
  if (!state)
    return FALSE;
  if (get_number(state, "format_version") != FORMAT_VERSION)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s is in a format that this release does not know; upgrade gst-pythia",
                   run->state_path);
  run->identity = g_strdup(g_hash_table_lookup(state->metadata, "identity"));
  run->step = get_count(state, "step");
  run->best = get_number(state, "best");
  run->best_step = get_count(state, "best_step");
  run->setbacks = get_count(state, "setbacks");
  if (!pt_run_writes(run))
    return TRUE;
  off_t logged = lseek(fileno(run->log), 0, SEEK_END);
  return ftruncate(fileno(run->log), MIN(logged, get_count(state, "log_bytes"))) == 0 ||
         fail_to_write(run, error);
}

static void remove_leftovers(const char *folder) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (g_pattern_match_simple("*.safetensors.partial-*", name))
      unlink(path);
  }
}

PtRun *pt_run_new(const char *folder) {
  PtRun *run = g_new(PtRun, 1);
  *run = (PtRun){.folder = g_strdup(folder),
                 .state_path = g_build_filename(folder, "state.safetensors", NULL),
                 .log_path = g_build_filename(folder, "log.jsonl", NULL),
                 .best = INFINITY};
  return run;
}

PtRun *pt_run_follow(const char *folder, GError **error) {
  g_autoptr(PtRun) run = pt_run_new(folder);
  if (!g_file_test(run->state_path, G_FILE_TEST_EXISTS))
    return pt_fail_null(error, PT_ERROR_SETTING,
                        "%s cannot see the run in %s; choose a folder that every machine shares",
                        g_get_host_name(), folder);
  return restore(run, error) ? g_steal_pointer(&run) : NULL;
}

PtRun *pt_run_open(const char *folder, GError **error) {
  g_autoptr(PtRun) run = pt_run_new(folder);
  gboolean begun = g_file_test(run->state_path, G_FILE_TEST_EXISTS);
  g_autofree char *config = g_build_filename(folder, "config.json", NULL);
  if (!begun && g_file_test(config, G_FILE_TEST_EXISTS))
    return pt_fail_null(error, PT_ERROR_INPUT,
                        "%s holds a model but no run to continue; choose another folder", folder);
  g_mkdir_with_parents(folder, 0777);
  run->log = fopen(run->log_path, "ae");
  if (!run->log && !fail_to_write(run, error))
    return NULL;
  if (flock(fileno(run->log), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return pt_fail_null(error, PT_ERROR_INPUT, "another run is training in %s", folder);
  remove_leftovers(folder);
  g_autoptr(PtSafetensors) blank = pt_safetensors_new();
  return (begun ? restore(run, error) : pt_run_save(run, blank, error)) ? g_steal_pointer(&run)
                                                                        : NULL;
}

gboolean pt_run_identify(PtRun *run, const char *identity, GError **error) {
  if (run->step > 0 && g_strcmp0(run->identity, identity) != 0)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s holds a run with other settings; repeat those, or choose another folder\nIt "
                   "has %s, not %s",
                   run->folder, run->identity, identity);
  g_free(run->identity);
  run->identity = g_strdup(identity);
  return TRUE;
}

gboolean pt_run_log(PtRun *run, JsonObject *record, GError **error) {
  if (!pt_run_writes(run))
    return TRUE;
  g_autofree char *line = pt_json_format(record, FALSE);
  return (fprintf(run->log, "%s\n", line) >= 0 && fflush(run->log) == 0) ||
         fail_to_write(run, error);
}

gboolean pt_run_save(PtRun *run, PtSafetensors *state, GError **error) {
  set_number(state, "format_version", FORMAT_VERSION);
  set_number(state, "step", run->step);
  set_number(state, "best", run->best);
  set_number(state, "best_step", run->best_step);
  set_number(state, "setbacks", run->setbacks);
  set_number(state, "log_bytes", (double)lseek(fileno(run->log), 0, SEEK_END));
  g_hash_table_insert(state->metadata, g_strdup("identity"),
                      g_strdup(run->identity ? run->identity : ""));
  return pt_safetensors_save(state, run->state_path, error);
}

GArray *pt_run_curve(const PtRun *run, const char *key) {
  GArray *points = g_array_new(FALSE, FALSE, 2 * sizeof(double));
  g_autofree char *text = NULL;
  g_auto(GStrv) lines =
      g_file_get_contents(run->log_path, &text, NULL, NULL) ? g_strsplit(text, "\n", -1) : NULL;
  for (char **line = lines; line && *line; line++) {
    g_autoptr(JsonObject) record =
        strstr(*line, key) ? pt_json_parse(*line, strlen(*line), "", NULL) : NULL;
    if (record && json_object_has_member(record, key) && json_object_has_member(record, "step"))
      g_array_append_vals(points,
                          (double[]){pt_json_node_number(json_object_get_member(record, "step")),
                                     pt_json_node_number(json_object_get_member(record, key))},
                          1);
  }
  return points;
}
