# Only tests/fuzz/run builds these, with clang.
foreach name : ['config', 'description', 'safetensors', 'series', 'state', 'tokenizer']
  executable('fuzz_' + name, name + '.c', 'fuzz.c',
    link_with: dump, dependencies: cli, link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
