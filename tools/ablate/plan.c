#include "tools/ablate/plan.h"

#include <math.h>

#define SHARED_SECTION "plan"
#define BUILT_IN "/pythia/plans/"
#define MAX_INCLUDES 8

static void setting_free(gpointer data) {
  PtSetting *setting = data;
  g_free(setting->key);
  g_free(setting->value);
  g_free(setting);
}

static void layer_free(gpointer data) {
  PtLayer *layer = data;
  g_free(layer->name);
  g_ptr_array_unref(layer->settings);
  g_free(layer);
}

void pt_plan_free(PtPlan *plan) {
  g_ptr_array_unref(plan->variants);
  g_ptr_array_unref(plan->layers);
  g_free(plan);
}

static PtLayer *add_layer(PtPlan *plan, const char *name, PtLayer *below) {
  PtLayer *layer = g_new(PtLayer, 1);
  *layer = (PtLayer){g_strdup(name), below, g_ptr_array_new_with_free_func(setting_free),
                     .number = -1, .paper = {NAN, NAN}};
  g_ptr_array_add(plan->layers, layer);
  return layer;
}

static void add_setting(gpointer key, gpointer value, gpointer layer) {
  PtSetting setting = {g_strdup(key), g_strstrip(g_strdup(value)), FALSE};
  g_ptr_array_add(((PtLayer *)layer)->settings, g_memdup2(&setting, sizeof setting));
}

static const char *take_own(const PtLayer *layer, const char *key) {
  for (guint i = 0; i < layer->settings->len; i++) {
    PtSetting *setting = layer->settings->pdata[i];
    if (g_str_equal(setting->key, key)) {
      setting->used = TRUE;
      return setting->value;
    }
  }
  return NULL;
}

const char *pt_layer_find(const PtLayer *layer, const char *const *scopes, const char *name) {
  const char *found = NULL;
  for (; layer; layer = layer->below)
    for (const char *const *scope = scopes; *scope; scope++) {
      gboolean shared = g_str_equal(*scope, PT_SHARED_SCOPE);
      g_autofree char *key =
          shared || !**scope ? g_strdup(name) : g_strconcat(*scope, ".", name, NULL);
      const char *value = shared && layer->number >= 0 ? NULL : take_own(layer, key);
      found = found ? found : value;
    }
  return found;
}

const char *pt_layer_get(const PtLayer *layer, const char *name) {
  return pt_layer_find(layer, (const char *[]){"", NULL}, name);
}

static char *read_text(const char *name, GError **error) {
  char *text = NULL;
  if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
    return g_file_get_contents(name, &text, NULL, error) ? text : NULL;
  g_autofree char *path = g_strconcat(BUILT_IN, name, ".plan", NULL);
  g_autoptr(GBytes) bytes = g_resources_lookup_data(path, 0, NULL);
  if (!bytes)
    return pt_fail_null(
        error, PT_ERROR_SETTING,
        "the plan \"%s\" is neither a file nor built in; see `pythia ablate --help`", name);
  return g_strdup(g_bytes_get_data(bytes, NULL));
}

/* GKeyFile would merge two sections of one name. */
static gboolean check_sections(const char *name, const char *text, GError **error) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (char **line = lines; *line; line++)
    if (g_strstrip(*line)[0] == '[' && !g_hash_table_add(seen, *line))
      return pt_fail(error, PT_ERROR_SETTING, "%s has two sections %s; rename one", name, *line);
  return TRUE;
}

static GKeyFile *read_file(const char *name, GError **error) {
  g_autofree char *contents = read_text(name, error);
  if (!contents)
    return NULL;
  const char *text = contents + pt_byte_order_mark(contents, strlen(contents));
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autoptr(GError) failure = NULL;
  if (!g_utf8_validate(text, -1, NULL))
    return pt_fail_null(error, PT_ERROR_SETTING, "%s is not a plan; save it as UTF-8 text", name);
  if (!g_key_file_load_from_data(file, text, -1, 0, &failure))
    return pt_fail_null(error, PT_ERROR_SETTING, "%s is not a plan: %s", name, failure->message);
  return check_sections(name, text, error) ? g_steal_pointer(&file) : NULL;
}

static PtLayer *read_section(PtPlan *plan, GKeyFile *file, const char *section, PtLayer *below) {
  PtLayer *layer = add_layer(plan, section, below);
  g_auto(GStrv) keys = g_key_file_get_keys(file, section, NULL, NULL);
  for (char **key = keys; key && *key; key++) {
    g_autofree char *value = g_key_file_get_value(file, section, *key, NULL);
    if (!g_strv_contains((const char **)key + 1, *key))
      add_setting(*key, value, layer);
  }
  return layer;
}

/* The section [plan], over those that it includes. */
static PtLayer *read_shared(PtPlan *plan, GKeyFile *file, GError **error) {
  PtLayer *top = read_section(plan, file, SHARED_SECTION, NULL), *layer = top;
  for (const char *name; (name = take_own(layer, "include")); layer = layer->below) {
    if (plan->layers->len > MAX_INCLUDES)
      return pt_fail_null(error, PT_ERROR_SETTING,
                          "plans include each other more than %d deep, at %s", MAX_INCLUDES, name);
    g_autoptr(GKeyFile) included = read_file(name, error);
    if (!included)
      return NULL;
    layer->below = read_section(plan, included, SHARED_SECTION, NULL);
  }
  return top;
}

static gboolean read_paper(PtVariant *variant, GError **error) {
  const char *text = take_own(variant, "paper");
  g_auto(GStrv) numbers = pt_split_list(text);
  for (int i = 0; numbers[i]; i++)
    if (i >= PT_N_METRICS || !pt_parse_number(numbers[i], variant->paper + i))
      return pt_fail(error, PT_ERROR_SETTING,
                     "[%s] has paper = %s; give a MASE, or a MASE, a comma and a WSQL",
                     variant->name, text);
  return TRUE;
}

static gboolean has_name(gconstpointer layer, gconstpointer name) {
  return g_str_equal(((const PtLayer *)layer)->name, name);
}

static gboolean read_variant(PtPlan *plan, GKeyFile *file, const char *name, PtLayer *shared,
                             GError **error) {
  GPtrArray *variants = plan->variants;
  PtVariant *variant = read_section(plan, file, name, shared);
  const char *base = take_own(variant, "base");
  guint index = 0;
  if (base && !g_ptr_array_find_with_equal_func(variants, base, has_name, &index))
    return pt_fail(error, PT_ERROR_SETTING, "[%s] has base = %s, but no such variant is above it",
                   name, base);
  if (variants->len > 0) {
    variant->below = variants->pdata[index];
    variant->question = take_own(variant, "asks");
  }
  variant->number = (int)variants->len;
  g_ptr_array_add(variants, variant);
  return read_paper(variant, error);
}

PtPlan *pt_plan_load(const char *name, GHashTable *command_line, GError **error) {
  g_autoptr(GKeyFile) file = read_file(name, error);
  g_autoptr(PtPlan) plan = g_new(PtPlan, 1);
  *plan = (PtPlan){NULL, g_ptr_array_new_with_free_func(layer_free), g_ptr_array_new()};
  PtLayer *shared = file ? read_shared(plan, file, error) : NULL;
  if (!shared)
    return NULL;
  shared = add_layer(plan, "", shared);
  g_hash_table_foreach(command_line, add_setting, shared);
  plan->title = pt_layer_get(shared, "title") ? pt_layer_get(shared, "title") : "Ablation";
  g_auto(GStrv) sections = g_key_file_get_groups(file, NULL);
  for (char **section = sections; *section; section++)
    if (!g_str_equal(*section, SHARED_SECTION) &&
        !read_variant(plan, file, *section, shared, error))
      return NULL;
  if (plan->variants->len == 0)
    return pt_fail_null(error, PT_ERROR_SETTING,
                        "%s names no variant; add a section such as [Baseline]", name);
  return g_steal_pointer(&plan);
}

gboolean pt_plan_check_used(const PtPlan *plan, GError **error) {
  for (guint l = 0; l < plan->layers->len; l++) {
    const PtLayer *layer = plan->layers->pdata[l];
    g_autofree char *where =
        *layer->name ? g_strdup_printf("in [%s]", layer->name) : g_strdup("on the command line");
    for (guint i = 0; i < layer->settings->len; i++) {
      const PtSetting *setting = layer->settings->pdata[i];
      if (!setting->used)
        return pt_fail(error, PT_ERROR_SETTING,
                       "nothing uses \"%s\" %s; name a parameter of a recipe in `train`, "
                       "test.PARAMETER or test.ELEMENT.PROPERTY",
                       setting->key, where);
    }
  }
  return TRUE;
}
