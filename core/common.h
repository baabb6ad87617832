/* Errors, progress and reference counting, as all of core/ does them. */
#pragma once

#include <gio/gio.h>

#define PT_ERROR (pt_error_quark())
GQuark pt_error_quark(void);

typedef enum {
  PT_ERROR_SETTING, /* an option or property has a value that can never work */
  PT_ERROR_INPUT,
  PT_ERROR_MODEL,
  PT_ERROR_NETWORK,
  PT_ERROR_PIPELINE, /* the stages do not fit together */
} PtErrorCode;

/* Sets `error` and is FALSE. The message is one sentence for the user: the thing, the value found
 * and the remedy. Detail for developers may follow a newline. */
#define pt_fail(error, code, ...) (g_set_error(error, PT_ERROR, code, __VA_ARGS__), FALSE)

/* The same, for functions that return a pointer. */
#define pt_fail_null(error, code, ...) (g_set_error(error, PT_ERROR, code, __VA_ARGS__), NULL)

/* Told how much of a long task is done. `report` may be NULL. */
typedef struct {
  void (*report)(gpointer data, const char *task, double done, double total);
  gpointer data;
} PtProgress;

static inline void pt_progress_report(PtProgress progress, const char *task, double done,
                                      double total) {
  if (progress.report)
    progress.report(progress.data, task, done, total);
}

/* A reference-counted struct, allocated with g_atomic_rc_box_new0(), and its boxed GType. Both
 * name_ref() and name_unref() accept NULL. */
#define PT_DECLARE_SHARED(Type, name) \
  GType name##_get_type(void);        \
  Type *name##_ref(const Type *self); \
  void name##_unref(Type *self);      \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, name##_unref)

#define PT_DEFINE_SHARED(Type, name, clear)                                                    \
  Type *name##_ref(const Type *self) {                                                         \
    return self ? (g_atomic_rc_box_acquire)((Type *)self) : NULL;                              \
  }                                                                                            \
  void name##_unref(Type *self) {                                                              \
    if (self)                                                                                  \
      g_atomic_rc_box_release_full(self, (GDestroyNotify)(clear));                             \
  }                                                                                            \
  GType name##_get_type(void) {                                                                \
    static gsize type;                                                                         \
    if (g_once_init_enter(&type))                                                              \
      g_once_init_leave(&type, g_boxed_type_register_static(#Type, (GBoxedCopyFunc)name##_ref, \
                                                            (GBoxedFreeFunc)name##_unref));    \
    return type;                                                                               \
  }

/* Declares a GRegex that is compiled once, and matches bytes in any letter case. */
#define PT_STATIC_REGEX(name, pattern) \
  static GRegex *name;                 \
  if (g_once_init_enter(&name))        \
  g_once_init_leave(&name, g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL))

/* The items of "a, b,c" without their spaces; none for NULL or "". */
GStrv pt_split_list(const char *list);

/* Whether `text` is one of `words`, in any letter case. They end in NULL. */
gboolean pt_is_any_of(const char *text, const char *const *words);

#define PT_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The bytes of that mark, if a text of `length` bytes starts with it; else 0. */
static inline gsize pt_byte_order_mark(const char *text, gsize length) {
  gsize size = strlen(PT_BYTE_ORDER_MARK);
  return length >= size && memcmp(text, PT_BYTE_ORDER_MARK, size) == 0 ? size : 0;
}

/* Reads all of `text` as a number, whatever the locale. */
gboolean pt_parse_number(const char *text, double *number);

/* A file's contents, mapped. */
GBytes *pt_map_file(const char *path, GError **error);

/* FALSE, with errno set, unless all the bytes were written. */
gboolean pt_write_all(int fd, gconstpointer bytes, gsize size);

/* Writes the concatenation of `pieces`, a list of GBytes, so that `path` is either as it was or
 * complete, even after a crash. */
gboolean pt_write_file(const char *path, const GPtrArray *pieces, GError **error);
