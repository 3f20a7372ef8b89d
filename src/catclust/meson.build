add_languages('cython', native: false)
python = import('python').find_installation(pure: false)
numpy_include = run_command(
  python, '-c', 'import numpy; print(numpy.get_include())', check: true,
).stdout().strip()

native_modules = [
  'cactus',
  'centres',
  'constraints',
  'density',
  'distance',
  'eccas',
  'genetic',
  'maps',
  'medoids',
  'mixture',
  'neighbours',
  'runtime',
  'scan',
  'silhouette',
  'summary',
  'table',
  'trees',
  'twostep',
]

# Cython's support for memoryviews outweighs any module's own code, so it is compiled only once.
cython = meson.get_compiler('cython').cmd_array()
python.extension_module(
  'cyutility',
  custom_target(output: 'cyutility.c', command: [cython, '-3', '--generate-shared=@OUTPUT@']),
  override_options: ['warning_level=1'],
  install: true,
  subdir: 'catclust/_native',
)

# Each module links the parts of the core that it calls. The core has no state to share.
foreach name : native_modules
  python.extension_module(
    name,
    '_native' / name + '.pyx',
    c_args: ['-isystem', numpy_include, '-DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION'],
    cython_args: [
      '-I' + meson.project_source_root() / 'src',
      '--shared=catclust._native.cyutility',
      '-Xboundscheck=False,wraparound=False,initializedcheck=False,infer_types=True',
    ],
    dependencies: core,
    override_options: ['warning_level=1'],
    install: true,
    subdir: 'catclust/_native',
  )
endforeach

package_dir = python.get_install_dir() / 'catclust'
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
  cython_args: ['--module-name', 'catclust.capi', '-I' + meson.project_build_root() / 'src'],
  dependencies: core,
  override_options: ['warning_level=1'],
  install: true,
  subdir: 'catclust',
)

build_only = ['meson.build', '_native/generate_capi.py']
foreach name : native_modules
  build_only += '_native' / name + '.pyx'
endforeach
install_subdir(
  '.',
  install_dir: package_dir,
  strip_directory: true,
  exclude_files: build_only,
  install_tag: 'python-runtime',
)
install_subdir('../../include', install_dir: package_dir, install_tag: 'python-runtime')
