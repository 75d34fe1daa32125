/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The nodes that run a test together, joined by TCP. They are those whose ranks
 * MINK_GROUP lists with commas, by default all. A member is a place in that list.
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

/* Every member gets the data that one of them has. */
void mink_group_share(unsigned int owner, void *data, size_t size);
void mink_barrier(void);

#endif
