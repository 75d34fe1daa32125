/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MINK_AGENT_H
#define MINK_AGENT_H

/*
 * A client sends one packet, its name and arguments with a NUL after each. The
 * response is one packet too: an exit status byte, then an error message if any.
 */
#define AGENT_SOCKET "/run/mink-agent"
#define AGENT_MAX_PACKET 4096

#endif
