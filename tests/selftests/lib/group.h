/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The nodes that run a test together, connected by TCP. MINK_GROUP lists their ranks with commas,
 * and the default is all nodes. A "member" is an index into that list.
 */
#ifndef MINK_TEST_GROUP_H
#define MINK_TEST_GROUP_H

#include <stddef.h>

#define MINK_MAX_MEMBERS 8

/* Called before the first test. A program that does not call it is a group of one. */
void mink_group_init(void);

unsigned int mink_group_size(void);
unsigned int mink_group_self(void);
/* The member's host name. */
const char *mink_group_host(unsigned int member);

/* Copies `data` from the member `owner` to all the others. Every member must call it. */
void mink_group_share(unsigned int owner, void *data, size_t size);
void mink_barrier(void);

#endif
