# Only tests/fuzz/run builds these, with clang.
foreach name : ['config', 'description', 'safetensors', 'state', 'tokenizer']
  executable('fuzz_' + name, name + '.c', 'fuzz.c',
    dependencies: cli, link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
