/* The subcommands of `pythia`, a file each. */
#pragma once

#include "tools/cli/options.h"

extern const PtCommand pt_forecast_command, pt_backtest_command, pt_stream_command,
    pt_impute_command, pt_embed_command, pt_probe_command, pt_train_command, pt_eval_command,
    pt_ablate_command, pt_run_command, pt_devices_command, pt_models_command, pt_bench_command;

/* All of them, in the order of --help, and then NULL. */
extern const PtCommand *const pt_commands[];
