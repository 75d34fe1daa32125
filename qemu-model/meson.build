# SPDX-License-Identifier: GPL-2.0-or-later

mink_sources = files(
)

mink_inc = include_directories('.')

if 'CONFIG_MINK' in config_all_devices
  libdeflate = dependency('libdeflate', method: 'pkg-config')

  # A library of its own keeps this include path from the rest of QEMU.
  libmink = static_library('mink', mink_sources + genh,
                           include_directories: mink_inc,
                           dependencies: libdeflate,
                           c_args: '-DCONFIG_SOFTMMU',
                           override_options: ['debug=true'],
                           build_by_default: false)
  system_ss.add(when: 'CONFIG_MINK', if_true: declare_dependency(
    objects: libmink.extract_all_objects(recursive: false),
    dependencies: libdeflate))
endif
