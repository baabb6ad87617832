ablate_sources = files(
  'bootstrap.c',
  'branches.c',
  'cost.c',
  'effects.c',
  'identity.c',
  'job.c',
  'page.c',
  'plan.c',
  'report.c',
  'schedule.c',
)
ablate_sources += gnome.compile_resources('ablate', 'ablate.gresource.xml',
  source_dir: ['.', '../../plans'], c_name: 'pt_ablate')
