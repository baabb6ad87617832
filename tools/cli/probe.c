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

static gboolean run(PtArguments *arguments, GError **error) {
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
