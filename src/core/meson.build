compiler = meson.get_compiler('c')
if compiler.get_argument_syntax() != 'gcc'
  error('The kernels need the vector extensions of GCC or Clang. On Windows, use MinGW-w64 and set CC=gcc.')
endif
is_windows = host_machine.system() == 'windows'

openmp = dependency('openmp', language: 'c', required: get_option('openmp'))
if not openmp.found()
  warning('''NO OPENMP: THIS BUILD OF CATCLUST WILL RUN ON ONE THREAD.
Clang needs libomp: `brew install libomp` on macOS, or libomp-dev on Debian.''')
endif

core_includes = include_directories('.', '../../include')
core_libraries = [compiler.find_library('m', required: false), dependency('threads'), openmp]

# Tallies round by adding and subtracting a constant, and distances must be symmetric to the last
# bit, so the compiler may not fuse operations by itself.
core_arguments = ['-ffp-contract=off', '-fno-math-errno', '-Wshadow', '-Wconversion']
core_arguments += ['-Wno-sign-conversion', '-Wno-missing-field-initializers']

if is_windows
  core_arguments += '-D__USE_MINGW_ANSI_STDIO=1' # C99's printf and strtod
  core_arguments += '-Wno-float-conversion' # MinGW's isnan sets it off
endif

# The Cython modules call private functions too. libcatclust exports the public API alone.
if get_option('python')
  visibility = 'default'
  core_arguments += compiler.get_supported_arguments('-fno-semantic-interposition')
else
  visibility = 'hidden'
  export = is_windows ? 'dllexport' : 'visibility("default")'
  core_arguments += f'-DCATCLUST_EXPORT=__attribute__((@export@))'
endif

targets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma']
  # On Windows GCC spills long vectors with aligned moves, to a stack aligned to only 16.
  if is_windows and compiler.get_id() == 'gcc'
    avx2 += '-Wa,-muse-unaligned-vector-move'
  endif
  avx512 = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vpopcntdq']
  targets += {'avx2': avx2, 'avx512': avx2 + avx512}
elif host_machine.cpu_family() == 'aarch64'
  targets += {'neon': []}
endif

kernel_sources = files(
  'kernels/e_step.c',
  'kernels/filter.c',
  'kernels/floats.c',
  'kernels/level_sums.c',
  'kernels/likelihood.c',
  'kernels/linkage.c',
  'kernels/measure.c',
  'kernels/nearest.c',
  'kernels/online.c',
  'kernels/registry.c',
  'kernels/rounded.c',
  'kernels/swap_cost.c',
  'kernels/tree_search.c',
  'kernels/window.c',
)

# At a plain -O1, GCC 12 crashes on the portable kernels.
is_plain_o1 = get_option('optimization') == '1' and get_option('b_sanitize') == 'none'

kernel_libraries = []
foreach target, flags : targets
  kernel_libraries += static_library(
    'kernels_' + target,
    kernel_sources,
    c_args: [core_arguments, flags, '-DCC_TARGET=' + target, '-DCC_TARGET_' + target.to_upper()],
    include_directories: core_includes,
    gnu_symbol_visibility: 'hidden',
    override_options: is_plain_o1 ? ['optimization=3'] : [],
  )
endforeach

# Each Cython module in catclust/_native, with the C sources that it binds.
modules = {
  'cactus': ['algorithms/cactus/claim.c', 'algorithms/cactus/grow.c', 'algorithms/cactus/pairs.c'],
  'cells': ['cells/input.c', 'cells/levels.c', 'cells/parse.c', 'cells/text.c'],
  'centres': [
    'model/assign.c',
    'model/filters.c',
    'model/block_centres.c', 'model/centres.c',
    'algorithms/lloyd/hamerly.c',
    'algorithms/lloyd/lloyd.c',
    'algorithms/lloyd/potentials.c',
    'algorithms/lloyd/starts.c',
  ],
  'constraints': ['algorithms/constraints/backtrack.c', 'algorithms/constraints/constraints.c'],
  'density': [
    'algorithms/dbscan.c',
    'algorithms/hdbscan/condense.c',
    'algorithms/hdbscan/hdbscan.c',
    'algorithms/rock/links.c',
    'algorithms/rock/rock.c',
  ],
  'distance': [
    'distance/checked.c',
    'distance/dedup.c',
    'distance/metric.c',
    'distance/scatter.c',
    'distance/pairwise.c',
    'distance/probes.c',
    'distance/reader.c',
  ],
  'eccas': [
    'algorithms/eccas/clusters.c',
    'algorithms/eccas/grid.c',
    'algorithms/eccas/group.c',
    'algorithms/eccas/scan.c',
    'algorithms/eccas/vote.c',
  ],
  'genetic': ['algorithms/genetic.c'],
  'maps': [
    'model/prototypes.c',
    'algorithms/gcs/complex.c',
    'algorithms/gcs/gcs.c',
    'algorithms/leader.c',
    'algorithms/som.c',
  ],
  'medoids': [
    'algorithms/kmedoids/assignment.c',
    'algorithms/kmedoids/kmedoids.c',
    'algorithms/kmedoids/swap_cost.c',
  ],
  'mixture': ['algorithms/e_step.c', 'algorithms/gaussians.c', 'algorithms/latent_class.c'],
  'neighbours': [
    'index/bitmaps.c',
    'index/boxes.c',
    'index/index.c',
    'index/k_distance.c',
    'index/neighbours.c',
    'index/range_filter.c',
    'index/route.c',
    'index/transposed.c',
    'index/tree.c',
    'index/walk.c',
  ],
  'projection': ['algorithms/projection.c'],
  'runtime': [
    'runtime/arena.c',
    'runtime/dispatch.c',
    'runtime/run.c',
    'runtime/status.c',
    'runtime/system.c',
  ],
  'scan': ['table/factorize.c', 'table/profile.c', 'table/scan.c'],
  'scorer': [
    'scorer/arrow.c',
    'scorer/batch.c',
    'scorer/document.c',
    'scorer/load.c',
    'scorer/model.c',
    'scorer/rules.c',
    'scorer/score.c',
    'scorer/sha256.c',
  ],
  'silhouette': [
    'algorithms/silhouette/columns.c',
    'algorithms/silhouette/gaps.c',
    'algorithms/silhouette/silhouette.c',
  ],
  'summary': ['summary/summary.c', 'summary/tally.c'],
  'table': [
    'table/blocks.c',
    'table/layout.c',
    'table/pack.c',
    'table/table.c',
    'table/transport.c',
  ],
  'trees': [
    'algorithms/hierarchical/active_set.c',
    'algorithms/hierarchical/agglomerate.c',
    'algorithms/hierarchical/boruvka.c',
    'algorithms/hierarchical/centroids.c',
    'algorithms/hierarchical/diana.c',
    'algorithms/hierarchical/lance_williams.c',
    'algorithms/hierarchical/linkage.c',
    'algorithms/hierarchical/prim.c',
    'algorithms/hierarchical/spanning.c',
    'algorithms/hierarchical/spanning_scan.c',
  ],
  'twostep': [
    'algorithms/twostep/assign.c',
    'algorithms/twostep/cf_tree.c',
    'algorithms/twostep/features.c', 'algorithms/twostep/grow.c',
    'algorithms/twostep/merge.c',
  ],
}

unicode_tables = custom_target(
  input: 'cells/write_unicode.py',
  output: 'unicode_tables.h',
  command: [import('python').find_installation(), '@INPUT@', '@OUTPUT@'],
)

core_sources = [unicode_tables]
foreach name, sources : modules
  core_sources += sources
endforeach

core_library = static_library(
  'catclust_core',
  core_sources,
  c_args: core_arguments,
  include_directories: [core_includes, include_directories('../../third_party/jsmn', is_system: true)],
  dependencies: core_libraries,
  link_whole: kernel_libraries,
  gnu_symbol_visibility: visibility,
)
