/* A plan: the variants to compare, each a list of settings. docs/ablations.md gives the syntax. */
#pragma once

#include "core/common.h"

enum { PT_MASE, PT_WSQL, PT_N_METRICS };

/* Settings that lie over others. From the bottom: included plans, the section [plan], the command
 * line, and then the variants, each over its base. */
typedef struct PtLayer {
  char *name;
  struct PtLayer *below;
  GPtrArray *settings; /* PtSetting, in the order written */

  /* Of a variant. */
  int number;                 /* its place in the plan, or -1 for another layer */
  const char *question;       /* to which the answer is yes if its base beats it; or NULL */
  double paper[PT_N_METRICS]; /* published scores, or NaN */
} PtLayer;

typedef PtLayer PtVariant;

typedef struct {
  char *key, *value;
  gboolean used;
} PtSetting;

typedef struct {
  const char *title;
  GPtrArray *layers;
  GPtrArray *variants; /* borrowed from `layers`; the first is the baseline */
} PtPlan;

/* Reads the file `name` or, if there is none, the built-in plans/NAME.plan. */
PtPlan *pt_plan_load(const char *name, GHashTable *command_line, GError **error);
void pt_plan_free(PtPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PtPlan, pt_plan_free)

/* The variant that it starts from and is compared with; NULL for the baseline. */
static inline PtVariant *pt_variant_base(const PtVariant *variant) {
  return variant->below->number >= 0 ? variant->below : NULL;
}

/* The value of SCOPE.NAME in the topmost layer that has one for any of `scopes`, or NULL. An
 * earlier scope wins within a layer. The scope "" is the bare name, and PT_SHARED_SCOPE is that
 * too, but only below the variants. Every match counts as used. */
const char *pt_layer_find(const PtLayer *layer, const char *const *scopes, const char *name);
const char *pt_layer_get(const PtLayer *layer, const char *name);

#define PT_SHARED_SCOPE "*"

/* Fails on a setting that nothing has looked for. */
gboolean pt_plan_check_used(const PtPlan *plan, GError **error);
