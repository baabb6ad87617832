/* A model's config.json, loaded beside sound weights. */
#include "core/model/model.h"
#include "tests/fuzz/fuzz.h"

void pt_fuzz(const guint8 *data, gsize size) {
  static PtDevice *device;
  device = device ? device : pt_device_open(NULL, NULL, NULL);
  g_assert_nonnull(device);
  pt_fuzz_write("model/config.json", data, size);
  g_autoptr(GError) error = NULL;
  g_autoptr(PtModel) model =
      pt_model_load("model", device, PT_PRECISION_F32, (PtProgress){0}, &error);
  g_assert_true(!model != !error);
}
