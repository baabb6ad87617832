#include "core/series/faults.h"

/* A value that was cut short may end inside a character. */
static G_GNUC_PRINTF(3, 0) char *describe(const PtFaults *faults, guint line, const char *format,
                                          va_list arguments) {
  g_autofree char *what = g_strdup_vprintf(format, arguments);
  g_autofree char *message = line ? g_strdup_printf("%s:%u: %s", faults->source, line, what)
                                  : g_strdup_printf("%s: %s", faults->source, what);
  return g_strdelimit(g_utf8_make_valid(message, -1), "\n", ' ');
}

static void stop(PtFaults *faults, char *message) {
  if (!faults->error)
    faults->error = g_error_new_literal(PT_ERROR, PT_ERROR_INPUT, message);
  g_free(message);
}

void pt_fault(PtFaults *faults, guint line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!faults->forgiving)
    stop(faults, describe(faults, line, format, arguments));
  else if (faults->skipped++ == 0)
    faults->reason = describe(faults, line, format, arguments);
  va_end(arguments);
}

void pt_fault_fatal(PtFaults *faults, guint line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop(faults, describe(faults, line, format, arguments));
  va_end(arguments);
}

gboolean pt_faults_check(const PtFaults *faults, GError **error) {
  if (faults->error)
    g_propagate_error(error, g_error_copy(faults->error));
  return !faults->error;
}

void pt_faults_clear(PtFaults *faults) {
  g_clear_pointer(&faults->source, g_free);
  g_clear_pointer(&faults->reason, g_free);
  g_clear_error(&faults->error);
}
