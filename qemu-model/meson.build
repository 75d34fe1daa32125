# SPDX-License-Identifier: GPL-2.0-or-later

mink_sources = files(
  'core/buffer.c',
  'core/caps.c',
  'core/cmdq.c',
  'core/commands.c',
  'core/completer.c',
  'core/counters.c',
  'core/cq.c',
  'core/datagram.c',
  'core/device.c',
  'core/eq.c',
  'core/eth_rq.c',
  'core/eth_sq.c',
  'core/eth_tx.c',
  'core/fault.c',
  'core/fault_link.c',
  'core/flow.c',
  'core/hca.c',
  'core/inet.c',
  'core/mkey.c',
  'core/multicast.c',
  'core/object.c',
  'core/pages.c',
  'core/port.c',
  'core/qp.c',
  'core/qp_error.c',
  'core/qp_modify.c',
  'core/registers.c',
  'core/response.c',
  'core/request.c',
  'core/requester.c',
  'core/responder.c',
  'core/roce.c',
  'core/roce_rx.c',
  'core/rq.c',
  'core/rule.c',
  'core/rule_value.c',
  'core/sched.c',
  'core/sgl.c',
  'core/sq.c',
  'core/srq.c',
  'core/steering.c',
  'core/target.c',
  'core/timer.c',
  'core/tir.c',
  'core/uar.c',
  'core/umr.c',
  'core/vport.c',
  'qemu/dma.c',
  'qemu/fault.c',
  'qemu/pci.c',
  'qemu/slot.c',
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
