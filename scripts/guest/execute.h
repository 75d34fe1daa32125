/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MINK_EXECUTE_H
#define MINK_EXECUTE_H

#include <stddef.h>

/* Takes the data of a RUN message: the directory, the environment, an empty word, the command. */
_Noreturn void mink_execute(char *words, size_t size);

#endif
