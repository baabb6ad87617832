/* Element properties, each declared once with the struct field that holds it. */
#pragma once

#include "core/common.h"

#include <gst/gst.h>

typedef struct {
  const char *name;
  enum { PT_STRING, PT_BOOLEAN, PT_INTEGER, PT_REAL, PT_CHOICE } type;
  gsize offset;        /* of a char *, gboolean, int, double or int respectively */
  const char *initial; /* as gst-launch would be given it; NULL is zero, or the first choice */
  const char *blurb;
  double least, most;  /* of a number; checked when the element starts, so that it fails loudly */
  const char *choices; /* "a,b,c", stored as 0, 1, 2 */
  /* A recorded property is saved with a trained model, and taken from it: as a default that the
   * user may override, or always, because the weights' shapes depend on it. */
  enum { PT_RECORD_NOT, PT_RECORD_DEFAULT, PT_RECORD_SHAPE } record;
} PtProperty;

GParamSpec *pt_property_spec(const PtProperty *property, GType owner);
void pt_property_set(const PtProperty *property, gpointer object, const GValue *value);
void pt_property_get(const PtProperty *property, gpointer object, GValue *value);
gboolean pt_property_check(const PtProperty *property, gpointer object, GError **error);

/* Sets `value`, which is unset, from a user's text. The error for an enum lists its choices. */
gboolean pt_property_parse(GParamSpec *spec, const char *text, GValue *value, GError **error);
