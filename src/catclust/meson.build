add_languages('cython', native: false)
python = import('python').find_installation(pure: false)
numpy_include = run_command(
  python, '-c', 'import numpy; print(numpy.get_include())', check: true,
).stdout().strip()

package_dir = python.get_install_dir() / 'catclust'

# The core is linked once, and its calls to itself are bound at that time. Windows has no
# rpath: it looks beside the module that it loads, and `capi` finds the core already loaded.
shared_core = shared_library(
  'catclust_core',
  link_whole: core_library,
  link_args: compiler.get_supported_link_arguments(
    is_windows ? '-Wl,--export-all-symbols' : '-Wl,-Bsymbolic-functions',
  ),
  dependencies: core_libraries,
  install: true,
  install_dir: package_dir / '_native',
  install_tag: 'python-runtime',
)
core = declare_dependency(include_directories: core_includes, link_with: shared_core)
origin = host_machine.system() == 'darwin' ? '@loader_path' : '$ORIGIN'

# No module needs the GIL: a handle that threads can share is never written after it is built.
is_free_threaded = '@0@'.format(python.get_variable('Py_GIL_DISABLED', 0)) == '1'
module_arguments = is_free_threaded ? ['-DCYTHON_FREETHREADING_COMPATIBLE=1'] : []

# Cython's support for memoryviews outweighs any module's own code, so it is compiled only once.
cython = meson.get_compiler('cython').cmd_array()
python.extension_module(
  'cyutility',
  custom_target(output: 'cyutility.c', command: [cython, '-3', '--generate-shared=@OUTPUT@']),
  c_args: module_arguments,
  override_options: ['warning_level=1'],
  install: true,
  subdir: 'catclust/_native',
)

build_only = ['meson.build', '_native/generate_capi.py']
foreach name : modules.keys()
  build_only += '_native' / name + '.pyx'
  python.extension_module(
    name,
    '_native' / name + '.pyx',
    c_args: module_arguments + ['-isystem', numpy_include, '-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION'],
    cython_args: [
      '-I' + meson.project_source_root() / 'src',
      '--shared=catclust._native.cyutility',
      '-Xboundscheck=False,wraparound=False,initializedcheck=False,infer_types=True',
    ],
    dependencies: core,
    install_rpath: origin,
    override_options: ['warning_level=1'],
    install: true,
    subdir: 'catclust/_native',
  )
endforeach

capi = custom_target(
  input: ['_native/generate_capi.py', '_native/core.pxd'],
  output: ['capi.pxd', 'capi.pyx'],
  command: [python, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: [package_dir, false],
  install_tag: 'python-runtime',
)
python.extension_module(
  'capi',
  capi[1],
  c_args: module_arguments,
  cython_args: ['--module-name', 'catclust.capi', '-I' + meson.project_build_root() / 'src'],
  dependencies: core,
  build_rpath: origin / '_native',
  install_rpath: origin / '_native',
  override_options: ['warning_level=1'],
  install: true,
  subdir: 'catclust',
)

install_subdir(
  '.',
  install_dir: package_dir,
  strip_directory: true,
  exclude_files: build_only,
  install_tag: 'python-runtime',
)
install_subdir('../../include', install_dir: package_dir, install_tag: 'python-runtime')
