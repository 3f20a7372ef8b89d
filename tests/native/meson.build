core = declare_dependency(
  include_directories: core_includes,
  link_with: core_library,
  # MinGW's libgcc allocates thread-local storage. In a DLL, it is out of reach of injected faults.
  link_args: is_windows ? ['-shared-libgcc'] : [],
  dependencies: core_libraries,
)

samples = static_library(
  'samples',
  ['samples.c', 'calls.c', 'cell_calls.c', 'distance_calls.c', 'method_calls.c', 'fuzz_methods.c'],
  c_args: core_arguments,
  dependencies: core,
  build_by_default: false,
)

# Each test, with the functions whose callers the linker redirects to it.
native_tests = {
  'compare_isas': [],
  'fuzz_arguments': [],
  'inject_faults': ['calloc', 'free', 'cc_seconds'],
  'shrink_teams': ['cc_seconds', 'cc_thread_seconds'],
}
if not is_windows # it forks
  native_tests += {'reach_kernels': ['cc_kernels_for']}
endif

# Failing every allocation of every call takes minutes, so all builds but one try every 11th call.
is_sanitized = get_option('b_sanitize') != 'none'
tries_every_call = compiler.get_id() == 'gcc' and openmp.found() and not (is_windows or is_sanitized)

foreach name, wrapped : native_tests
  link_arguments = []
  foreach function : wrapped
    link_arguments += '-Wl,--wrap=' + function
  endforeach
  program = executable(
    name,
    name + '.c',
    c_args: core_arguments,
    link_args: link_arguments,
    link_with: samples,
    dependencies: core,
    build_by_default: false,
  )
  arguments = name == 'inject_faults' and not tries_every_call ? ['11'] : []
  test(name, program, args: arguments, timeout: 1800)
endforeach

fuzz_models = executable(
  'fuzz_models',
  'fuzz_models.c',
  c_args: core_arguments,
  link_args: ['-Wl,--wrap=calloc', '-Wl,--wrap=free'],
  dependencies: core,
  build_by_default: false,
)
test('fuzz_models', fuzz_models, args: meson.current_source_dir() / 'models', timeout: 900)

open_paths = executable(
  'open_paths',
  'open_paths.c',
  include_directories: core_includes,
  link_with: libcatclust,
  build_by_default: false,
)
test('open_paths', open_paths, args: files('models/modes.catclust'), workdir: meson.current_build_dir())
