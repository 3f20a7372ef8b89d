project(
  'catclust',
  'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.3',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

subdir('src/core')
if get_option('python')
  subdir('src/catclust')
else
  libcatclust = shared_library(
    'catclust',
    link_whole: core_library,
    dependencies: core_libraries,
    soversion: 1,
    install: true,
  )
  install_subdir('include/catclust', install_dir: get_option('includedir'))
  import('pkgconfig').generate(
    name: 'catclust',
    description: 'Fast clustering of categorical and mixed tables',
    libraries: ['-L${libdir}', '-lcatclust'],
  )
  subdir('tests/native')
endif
