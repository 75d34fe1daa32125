/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device's properties, which both front ends take. Each text that is returned needs g_free(). */
#ifndef MINK_COMMON_PROPERTIES_H
#define MINK_COMMON_PROPERTIES_H

#include "core/mink.h"

struct mink_properties {
	struct mink_config config;
	bool guest_faults;
	char *fault_peers;
	char *fault_names;
};

/* Those that are fixed when the device is made: type, name, member, default and description. */
/* clang-format off */
#define MINK_PROPERTIES(X) \
	X(UINT32, "speed", config.speed, 100, "Link speed to report, in Gb/s") \
	X(UINT32, "lanes", config.lanes, 4, "Lanes to report") \
	X(BOOL, "blueflame", config.blueflame, false, "Take WQEs through the doorbell page too") \
	X(BOOL, "roce-v1", config.roce_v1, true, "Offer RoCEv1, and its GIDs, beside RoCEv2") \
	X(BOOL, "tag-matching", config.tag_matching, false, \
	  "Offer tag matching, which libmlx5 cannot use on RoCE") \
	X(BOOL, "rxe-flush-icrc", config.rxe_flush_icrc, false, \
	  "Get the ICRC of FLUSH wrong as Soft-RoCE does") \
	X(BOOL, "guest-faults", guest_faults, false, "Let the guest add fault rules too") \
	X(STRING, "fault-peers", fault_peers, NULL, \
	  "MAC addresses whose frames get this device's link faults") \
	X(STRING, "fault-names", fault_names, NULL, \
	  "NAME=MAC for each name that a rule's peer may have") \
	X(UINT32, "fault-nic", config.fault_nic, 0, "The number by which rules name this NIC") \
	X(UINT32, "fault-last-nic", config.fault_last_nic, 0, \
	  "The highest such number in the machine")
/* clang-format on */

#define MINK_FAULT_DESCRIPTION "Fault rules to add"
#define MINK_STRICT_DESCRIPTION "Take every freedom that a card has, as this seed chooses"

bool mink_parse_mac(const char *text, uint8_t *mac);

/* Completes the configuration for mink_create(). Returns NULL, or what is wrong. */
char *mink_properties_check(struct mink_properties *properties);

/* Reads a value of the property `strict`. Returns NULL, or what is wrong. */
char *mink_strict_parse(const char *text, bool *on, uint64_t *seed);
char *mink_strict_format(bool on, uint64_t seed);

/* These set and get the property `fault`. The first returns NULL, or what is wrong. */
char *mink_rules_add(struct mink_card *card, const char *rules);
char *mink_rules_format(const struct mink_card *card);

#endif
