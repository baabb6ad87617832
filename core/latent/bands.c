#include "core/latent/bands.h"

#include "core/model/scope.h"
#include "core/order.h"
#include "core/train/cluster.h"

/* A sample has about this many errors, and at least this many windows. */
#define SAMPLE_VALUES 100000
#define SAMPLE_WINDOWS 64
#define GOLDEN_RATIO 0.6180339887498949

static const double levels[] = {0.005, 0.01, 0.025, 0.05, 0.1,  0.2,   0.3,  0.4,  0.5,
                                0.6,   0.7,  0.8,   0.9,  0.95, 0.975, 0.99, 0.995};
#define N_LEVELS ((int)G_N_ELEMENTS(levels))

/* Every k-th window might always start at the same hour, which the golden ratio avoids. */
gboolean pt_bands_collect(GArray *errors, const PtChannels *channels, const PtTensor *estimates,
                          const PtTensor *truth, guint first, guint total, GError **error) {
  g_autoptr(GBytes) ours = pt_tensor_read(estimates, error);
  g_autoptr(GBytes) real = ours ? pt_tensor_read(truth, error) : NULL;
  if (!real)
    return FALSE;
  const float *estimated = g_bytes_get_data(ours, NULL), *happened = g_bytes_get_data(real, NULL);
  gsize size = (gsize)channels->horizon * estimates->columns;
  double share = MAX((double)SAMPLE_VALUES / (double)size, SAMPLE_WINDOWS) / total;
  for (int window = 0; window < estimates->rows / channels->horizon; window++) {
    if (fmod((first + window) * GOLDEN_RATIO, 1) >= share)
      continue;
    guint at = errors->len;
    g_array_set_size(errors, at + size);
    for (gsize i = window * size; at < errors->len; i++)
      g_array_index(errors, float, at++) = happened[i] - estimated[i];
  }
  return TRUE;
}

void pt_bands_pool(GArray *errors) {
  g_autoptr(GPtrArray) all = pt_cluster_meet(
      g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, errors->data, errors->len, sizeof(float)));
  g_array_set_size(errors, all ? 0 : errors->len);
  for (guint rank = 0; all && rank < all->len; rank++) {
    gsize count;
    const void *theirs = g_variant_get_fixed_array(all->pdata[rank], &count, sizeof(float));
    g_array_append_vals(errors, theirs, count);
  }
}

/* The root mean square of every `stride`-th error that is not missing; 1 if all are. */
static float measure_size(const GArray *errors, gsize first, gsize stride) {
  double squares = 0, count = 0;
  for (gsize i = first; i < errors->len; i += stride) {
    double value = g_array_index(errors, float, i);
    squares += isnan(value) ? 0 : value * value;
    count += !isnan(value);
  }
  return count > 0 ? (float)sqrt(squares / count) : 1;
}

static void measure_shape(float *shapes, const GArray *errors, const float *sizes, gsize n_sizes,
                          gsize channel, gsize width) {
  g_autofree double *sorted = g_new(double, errors->len / width);
  gsize count = 0;
  for (gsize i = channel; i < errors->len; i += width) {
    sorted[count] = g_array_index(errors, float, i) / sizes[i % n_sizes];
    count += isfinite(sorted[count]) != 0;
  }
  qsort(sorted, count, sizeof *sorted, pt_compare_doubles);
  for (int level = 0; level < N_LEVELS; level++)
    shapes[level * width + channel] =
        (float)(count ? sorted[(gsize)(levels[level] * (double)count)] - sorted[count / 2]
                      : pt_normal_quantile(levels[level]));
}

/* `values` may be NULL. */
static void keep(PtStore *store, const char *name, const float *values, int rows, int columns) {
  PtScope scope = pt_scope(store, "", "latentbands");
  pt_tensor_unref(pt_scope_claim(scope, (PtClaim){name, .rows = rows, .columns = columns,
                                                  .start = PT_START_ZERO, .measured = TRUE}));
  if (values)
    pt_tensor_replace(pt_scope_measure(scope, name),
                      pt_tensor_upload(store->device, values, rows, columns));
}

void pt_bands_fit(PtStore *store, const PtChannels *channels, const GArray *errors) {
  gsize width = channels->names->len, n_sizes = channels->horizon * width;
  g_autofree float *sizes = errors ? g_new0(float, n_sizes) : NULL;
  g_autofree float *shapes = errors ? g_new0(float, N_LEVELS *width) : NULL;
  for (gsize i = 0; errors && i < n_sizes; i++)
    sizes[i] = measure_size(errors, i, n_sizes);
  for (gsize channel = 0; errors && channel < width; channel++)
    measure_shape(shapes, errors, sizes, n_sizes, channel, width);
  keep(store, "sizes", sizes, channels->horizon, (int)width);
  keep(store, "shapes", shapes, N_LEVELS, (int)width);
}

typedef struct {
  const PtChannels *channels;
  const float *estimates, *sizes, *shapes;
} Bands;

static PtForecast *spread(const Bands *bands, const PtWindow *window, const int *rows) {
  const PtChannels *channels = bands->channels;
  gsize width = channels->names->len;
  PtForecast *forecast = pt_forecast_new(window, window->n_targets, levels, N_LEVELS);
  for (gsize c = 0; c < width; c++) {
    if (rows[c] >= window->n_targets)
      continue;
    forecast->deviations[rows[c]] = channels->deviations[c];
    for (int step = 0; step < window->horizon; step++) {
      double middle = bands->estimates[step * width + c], size = bands->sizes[step * width + c];
      double *values = pt_forecast_at(forecast, rows[c], step);
      for (int level = 0; level < N_LEVELS; level++)
        values[level] = channels->means[c] + channels->deviations[c] *
                                                 (middle + size * bands->shapes[level * width + c]);
    }
  }
  return forecast;
}

/* The bands are read from the model's file, which spares the device. */
static GBytes *read_bands(const PtStore *store, const char *name, int rows,
                          const PtChannels *channels, GError **error) {
  const PtArray *array =
      pt_safetensors_find(store->trained, name, rows, (int)channels->names->len, error);
  return array ? pt_array_floats(array) : NULL;
}

GPtrArray *pt_bands_forecast(const PtStore *store, const PtChannels *channels,
                             const GPtrArray *windows, const PtTensor *estimates, GError **error) {
  g_autoptr(GBytes) points = pt_tensor_read(estimates, error);
  g_autoptr(GBytes) sizes =
      points ? read_bands(store, "latentbands.sizes", channels->horizon, channels, error) : NULL;
  g_autoptr(GBytes) shapes =
      sizes ? read_bands(store, "latentbands.shapes", N_LEVELS, channels, error) : NULL;
  if (!shapes)
    return NULL;
  Bands bands = {channels, g_bytes_get_data(points, NULL), g_bytes_get_data(sizes, NULL),
                 g_bytes_get_data(shapes, NULL)};
  g_autoptr(GPtrArray) forecasts = pt_forecasts_new();
  for (guint i = 0; i < windows->len; i++) {
    g_autofree int *rows = pt_channels_find(channels, windows->pdata[i], error);
    if (!rows)
      return NULL;
    g_ptr_array_add(forecasts, spread(&bands, windows->pdata[i], rows));
    bands.estimates += (gsize)channels->horizon * estimates->columns;
  }
  return g_steal_pointer(&forecasts);
}
