manual = executable('pythia-manual', 'main.c', 'completion.c', 'elements.c', 'man.c',
  dependencies: cli)

shared = get_option('datadir')
# Debian's zsh searches site-functions only under /usr/local.
zsh_folder = is_system ? 'vendor-completions' : 'site-functions'
generated = {
  'man': ['pythia.1', get_option('mandir') / 'man1'],
  'bash': ['pythia', shared / 'bash-completion/completions'],
  'zsh': ['_pythia', shared / 'zsh' / zsh_folder],
  'fish': ['pythia.fish', shared / 'fish/vendor_completions.d'],
}
foreach kind, file : generated
  custom_target(kind, input: kind + '.in', output: file[0],
    command: [manual, kind, '@INPUT@', '@OUTPUT@'], install: true, install_dir: file[1])
endforeach

# `ninja -C build elements-page` rewrites the page, which is committed.
run_target('elements-page', command: [manual, 'elements', files('elements.in'),
  meson.project_source_root() / 'docs/elements.md', plugins])
