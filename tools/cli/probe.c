#include "core/model/manifest.h"
#include "core/model/model.h"
#include "tools/cli/forecast.h"

static const PtOption options[] = {
    {"tensor", "NAME", .help = "The states to measure (default: latents, or a backbone's states)"},
    {"against", "NAME|none", .help = "The states to compare them with (default: the series)"},
    {"part", "history|horizon", .help = "Of each window (default: the history, if they have one)"},
    {"windows", "COUNT", .help = "Origins to take from each series (default: 1)"},
    {"stride", "LENGTH", .help = "Steps or a duration between origins (default: the horizon)"},
    {"outcomes", .help = "Stop a horizon before the data does, to compare with what followed"},
    {"format", "table|json", .help = "JSON has the spectra and trajectories too (default: table)"},
    {"plot", "FILE", .help = "Also draw those, as .png or .svg"},
    {"projection", "tsne|pca", .help = "How a trajectory is laid in the plane (default: tsne)"},
    {"points", "COUNT", .help = "How many of the first states it has (default: 720)"},
    {0},
};

/* pythiaforecast would refuse it. */
static gboolean is_autoencoder(const char *model) {
  g_autofree char *path =
      pt_model_is_latent(model) ? g_build_filename(model, "config.json", NULL) : NULL;
  g_autoptr(JsonObject) manifest = path ? pt_json_load(path, NULL) : NULL;
  g_autofree char *chain = manifest ? pt_manifest_chain(manifest) : NULL;
  return g_strcmp0(chain, "latentencode,latentdecode") == 0;
}

static gboolean run(PtArguments *arguments, GError **error) {
  if (is_autoencoder(g_hash_table_lookup(arguments->parameters, "model")))
    pt_parameters_set(arguments->parameters, "autoencoder", "true");
  return pt_run_on_file(arguments, "probe", error);
}

const PtCommand pt_probe_command = {
    .name = "probe",
    .operands = "FILE",
    .summary = "Measure how a model's latent states move through time\nFILE may be gzipped, or - "
               "for standard input.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {pt_column_options, pt_grid_options, pt_model_options, options, pt_run_options},
    .run = run,
};
