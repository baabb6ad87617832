#include "plugins/base/finishing.h"

#include <math.h>

gboolean pt_finishing_open(PtFinishing *finishing, GError **error) {
  gboolean automatic = !finishing->floor || g_str_equal(finishing->floor, "auto");
  double floor = automatic && !finishing->raw ? NAN : -INFINITY;
  if (!automatic && !g_str_equal(finishing->floor, "none") &&
      !(pt_parse_number(finishing->floor, &floor) && isfinite(floor)))
    return pt_fail(error, PT_ERROR_SETTING, "the floor \"%s\" is not a number, auto or none",
                   finishing->floor);
  finishing->levels = pt_levels_parse(finishing->quantiles, error);
  finishing->finish = (PtFinish){finishing->levels, !finishing->raw, floor, .pin = TRUE};
  finishing->checked = FALSE;
  return finishing->levels != NULL;
}

void pt_finishing_close(PtFinishing *finishing) {
  g_clear_pointer(&finishing->levels, g_array_unref);
}

void pt_finishing_check_levels(PtFinishing *finishing, gpointer stage, double least, double most) {
  for (guint i = 0; i < finishing->levels->len && !finishing->checked; i++) {
    double level = g_array_index(finishing->levels, double, i);
    if (level != PT_LEVEL_MEAN && (level < least || level > most))
      pt_post_note(stage, "the model has no quantile as extreme as %g; its %g is given instead",
                   level, CLAMP(level, least, most));
  }
  finishing->checked = TRUE;
}
