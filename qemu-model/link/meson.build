# SPDX-License-Identifier: GPL-2.0-or-later

if host_os == 'linux'
  system_ss.add(files('capture.c', 'linger.c', 'netdev.c', 'netdev_ops.c', 'port.c', 'send.c',
                      'setup.c'))
endif
