#include "tools/cli/runner.h"

#include "core/shipped.h"
#include "plugins/base/stage.h"
#include "tools/cli/choices.h"
#include "tools/cli/console.h"
#include "tools/cli/signals.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#define A_PLUGIN "libgstpythia.so"

static gboolean holds(const char *folder, const char *plugin) {
  g_autofree char *path = g_build_filename(folder, A_PLUGIN, NULL);
  g_autofree char *target = realpath(path, NULL);
  return g_strcmp0(target, plugin) == 0;
}

/* The folder of the plugins that belong to this command, unless GStreamer looks there anyway. */
static char *find_own_plugins(void) {
  g_autofree char *plugin = pt_find_shipped("gstreamer-1.0/" A_PLUGIN, "plugins/" A_PLUGIN);
  g_autofree char *users = g_build_filename(g_get_user_data_dir(), "gstreamer-1.0/plugins", NULL);
  return plugin && !holds(PT_SYSTEM_PLUGINS, plugin) && !holds(users, plugin)
             ? g_path_get_dirname(plugin)
             : NULL;
}

static gboolean start_gstreamer(GError **error) {
  if (gst_is_initialized())
    return TRUE;
  g_autofree char *folder = find_own_plugins();
  g_autofree char *option = g_strconcat("--gst-plugin-path=", folder, NULL);
  char *words[] = {"pythia", option, NULL}, **arguments = words;
  int count = folder ? 2 : 1;
  return gst_init_check(&count, &arguments, error);
}

GstElement *pt_pipeline_new(char *const *arguments, GError **error) {
  if (!start_gstreamer(error))
    return NULL;
  g_autoptr(GError) failure = NULL;
  GstElement *parsed =
      gst_parse_launchv_full((const char **)arguments, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &failure);
  if (!parsed && !pt_check_choices(arguments, error))
    return NULL;
  if (!parsed)
    return pt_fail_null(error, PT_ERROR_SETTING, "%s", failure->message);
  if (GST_IS_PIPELINE(parsed))
    return gst_object_ref_sink(parsed);
  gst_object_unref(gst_object_ref_sink(parsed));
  return pt_fail_null(error, PT_ERROR_SETTING, "a pipeline needs a source and a sink");
}

/* Stock elements keep the cause of an error in the last line of its detail. */
static GError *explain(GstMessage *message) {
  g_autoptr(GError) cause = NULL;
  g_autofree char *detail = NULL;
  gst_message_parse_error(message, &cause, &detail);
  gboolean setting = g_error_matches(cause, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS);
  const char *last = detail && strrchr(detail, '\n') ? strrchr(detail, '\n') + 1 : detail;
  if (PT_IS_STAGE(message->src))
    last = detail;
  return g_error_new(PT_ERROR, setting ? PT_ERROR_SETTING : PT_ERROR_INPUT, "%s%s%s",
                     cause->message, last ? " " : "", last ? last : "");
}

/* Messages are shown as they are posted, since a model loads inside a state change. */
static GstBusSyncReply show_message(G_GNUC_UNUSED GstBus *bus, GstMessage *message,
                                    gpointer offset) {
  g_autoptr(GError) note = NULL;
  double done, total;
  const GstStructure *fields = gst_message_get_structure(message);
  switch (GST_MESSAGE_TYPE(message)) {
  case GST_MESSAGE_ERROR:
  case GST_MESSAGE_EOS:
    return GST_BUS_PASS;
  case GST_MESSAGE_INFO:
    gst_message_parse_info(message, &note, NULL);
    break;
  case GST_MESSAGE_WARNING:
    gst_message_parse_warning(message, &note, NULL);
    break;
  case GST_MESSAGE_ELEMENT:
    if (gst_message_has_name(message, PT_PROGRESS_MESSAGE) &&
        gst_structure_get(fields, "done", G_TYPE_DOUBLE, &done, "total", G_TYPE_DOUBLE, &total,
                          NULL))
      pt_progress_report(pt_console_progress(), gst_structure_get_string(fields, "task"), done,
                         total);
    break;
  case GST_MESSAGE_STREAM_STATUS:
    /* fdsink rewinds a file as it starts, and would overwrite what a script has written so far.
     * Sinks have started by the time a source creates its thread. */
    if (*(off_t *)offset > 0 && lseek(STDOUT_FILENO, 0, SEEK_CUR) == 0)
      lseek(STDOUT_FILENO, *(off_t *)offset, SEEK_SET);
    break;
  default:
    break;
  }
  if (note && !pt_console_is_quiet())
    pt_console_say("%s", note->message);
  gst_message_unref(message);
  return GST_BUS_DROP;
}

static gboolean play(GstElement *pipeline, gboolean live, GError **error) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  off_t offset = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  gst_bus_set_sync_handler(bus, show_message, &offset, NULL);
  gboolean started = gst_element_set_state(pipeline, live ? GST_STATE_READY : GST_STATE_PLAYING) !=
                     GST_STATE_CHANGE_FAILURE;
  g_autoptr(GstMessage) end = started && live ? pt_play_with_signals(pipeline) : NULL;
  if (!end)
    end = gst_bus_timed_pop(bus, started && !live ? GST_CLOCK_TIME_NONE : 0);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_bus_set_sync_handler(bus, NULL, NULL, NULL);
  pt_console_clear();
  if (!end)
    return pt_fail(error, PT_ERROR_PIPELINE, "the pipeline could not start");
  if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
    g_propagate_error(error, explain(end));
  return GST_MESSAGE_TYPE(end) == GST_MESSAGE_EOS;
}

gboolean pt_pipeline_run(GstElement *pipeline, GError **error) {
  return play(pipeline, FALSE, error);
}

static void print_pipeline(char *const *arguments, const char *output) {
  g_autofree char *folder = find_own_plugins();
  g_autofree char *option = g_strconcat("--gst-plugin-path=", folder, NULL);
  g_autofree char *command =
      pt_shell_join((char *[]){"gst-launch-1.0", "-q", folder ? option : NULL, NULL});
  g_autofree char *pipeline = pt_shell_join(arguments);
  g_autofree char *file = pt_shell_join((char *[]){(char *)output, NULL});
  printf("%s %s%s%s\n", command, pipeline, output ? " > " : "", file);
}

/* A regular file is replaced atomically, through any links; a pipe or device is written to. */
static gboolean save_output(int fd, const char *path, GError **error) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);
  if (!mapped)
    return FALSE;
  gsize size = g_mapped_file_get_length(mapped);
  const char *contents = size ? g_mapped_file_get_contents(mapped) : "";
  g_autoptr(GFile) file = g_file_new_for_path(path);
  if (!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return g_file_replace_contents(file, contents, size, NULL, FALSE, 0, NULL, NULL, error);
  g_autoptr(GFileOutputStream) stream = g_file_append_to(file, 0, NULL, error);
  return stream &&
         g_output_stream_write_all(G_OUTPUT_STREAM(stream), contents, size, NULL, NULL, error);
}

static gboolean run_into_file(GstElement *pipeline, const char *path, GError **error) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "output");
  g_autofree char *folder = g_path_get_dirname(path);
  if (!sink || !g_object_class_find_property(G_OBJECT_GET_CLASS(sink), "fd"))
    return pt_fail(error, PT_ERROR_SETTING, "-o needs a pipeline with `fdsink name=output`");
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    return pt_fail(error, PT_ERROR_INPUT, "cannot write %s: it is a folder", path);
  if (g_access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) != 0)
    return pt_fail(error, PT_ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
  g_autofree char *scratch = NULL;
  int fd = g_file_open_tmp("pythia-XXXXXX", &scratch, error);
  if (fd < 0)
    return FALSE;
  g_unlink(scratch);
  g_object_set(sink, "fd", fd, NULL);
  gboolean saved = pt_pipeline_run(pipeline, error) && save_output(fd, path, error);
  close(fd);
  return saved;
}

gboolean pt_run_description(const char *text, GHashTable *parameters, PtRunOptions options,
                            GError **error) {
  g_auto(GStrv) arguments = pt_description_expand(text, parameters, error);
  g_autoptr(GstElement) pipeline = arguments ? pt_pipeline_new(arguments, error) : NULL;
  if (!pipeline)
    return FALSE;
  if (options.print_only) {
    print_pipeline(arguments, options.output);
    return TRUE;
  }
  return options.output ? run_into_file(pipeline, options.output, error)
                        : play(pipeline, options.live, error);
}
