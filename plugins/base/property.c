#include "plugins/base/property.h"

#define FIELD(type) G_STRUCT_MEMBER(type, object, property->offset)

static GType choice_type(const PtProperty *property, GType owner) {
  g_autofree char *name = g_strdup_printf("%s-%s", g_type_name(owner), property->name);
  if (g_type_from_name(name))
    return g_type_from_name(name);
  g_auto(GStrv) choices = pt_split_list(property->choices);
  GEnumValue *values = g_new0(GEnumValue, g_strv_length(choices) + 1);
  for (int i = 0; choices[i]; i++)
    values[i] = (GEnumValue){i, g_intern_string(choices[i]), g_intern_string(choices[i])};
  return g_enum_register_static(name, values);
}

static GParamSpec *choice_spec(const PtProperty *property, GType owner, GParamFlags flags) {
  GType type = choice_type(property, owner);
  g_autoptr(GEnumClass) choices = g_type_class_ref(type);
  int initial = property->initial ? g_enum_get_value_by_nick(choices, property->initial)->value : 0;
  return g_param_spec_enum(property->name, NULL, property->blurb, type, initial, flags);
}

GParamSpec *pt_property_spec(const PtProperty *property, GType owner) {
  GParamFlags flags = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
  const char *name = property->name, *blurb = property->blurb, *initial = property->initial;
  double number = initial ? g_ascii_strtod(initial, NULL) : 0;
  switch (property->type) {
  case PT_STRING:
    return g_param_spec_string(name, NULL, blurb, initial, flags);
  case PT_BOOLEAN:
    return g_param_spec_boolean(name, NULL, blurb, g_strcmp0(initial, "true") == 0, flags);
  case PT_INTEGER:
    return g_param_spec_int(name, NULL, blurb, G_MININT, G_MAXINT, (int)number, flags);
  case PT_REAL:
    return g_param_spec_double(name, NULL, blurb, -G_MAXDOUBLE, G_MAXDOUBLE, number, flags);
  default:
    return choice_spec(property, owner, flags);
  }
}

void pt_property_set(const PtProperty *property, gpointer object, const GValue *value) {
  switch (property->type) {
  case PT_STRING:
    g_free(FIELD(char *));
    FIELD(char *) = g_value_dup_string(value);
    break;
  case PT_BOOLEAN:
    FIELD(gboolean) = g_value_get_boolean(value);
    break;
  case PT_INTEGER:
    FIELD(int) = g_value_get_int(value);
    break;
  case PT_REAL:
    FIELD(double) = g_value_get_double(value);
    break;
  case PT_CHOICE:
    FIELD(int) = g_value_get_enum(value);
    break;
  }
}

void pt_property_get(const PtProperty *property, gpointer object, GValue *value) {
  switch (property->type) {
  case PT_STRING:
    g_value_set_string(value, FIELD(char *));
    break;
  case PT_BOOLEAN:
    g_value_set_boolean(value, FIELD(gboolean));
    break;
  case PT_INTEGER:
    g_value_set_int(value, FIELD(int));
    break;
  case PT_REAL:
    g_value_set_double(value, FIELD(double));
    break;
  case PT_CHOICE:
    g_value_set_enum(value, FIELD(int));
    break;
  }
}

gboolean pt_property_check(const PtProperty *property, gpointer object, GError **error) {
  if (property->type != PT_INTEGER && property->type != PT_REAL)
    return TRUE;
  double value = property->type == PT_INTEGER ? FIELD(int) : FIELD(double);
  return (value >= property->least && value <= property->most) ||
         pt_fail(error, PT_ERROR_SETTING, "%s is %.10g, but must be from %.10g to %.10g",
                 property->name, value, property->least, property->most);
}

gboolean pt_property_parse(GParamSpec *spec, const char *text, GValue *value, GError **error) {
  g_value_init(value, spec->value_type);
  if (G_VALUE_HOLDS_STRING(value)) {
    g_value_set_string(value, text);
    return TRUE;
  }
  if (gst_value_deserialize(value, text) && !g_param_value_validate(spec, value))
    return TRUE;
  const GEnumClass *choices =
      G_IS_PARAM_SPEC_ENUM(spec) ? G_PARAM_SPEC_ENUM(spec)->enum_class : NULL;
  g_autoptr(GString) remedy = g_string_new(NULL);
  for (guint i = 0; choices && i < choices->n_values; i++)
    g_string_append_printf(remedy, "%s%s",
                           i == 0                      ? "; choose "
                           : i + 1 < choices->n_values ? ", "
                                                       : " or ",
                           choices->values[i].value_nick);
  return pt_fail(error, PT_ERROR_SETTING, "%s cannot be \"%s\"%s", spec->name, text, remedy->str);
}
