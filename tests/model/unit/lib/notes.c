// SPDX-License-Identifier: GPL-2.0-or-later
/* What it takes to repeat a failure: the seed, and where each loop had got to. */
#include "rig.h"

static struct {
	const char *name;
	uint64_t value;
} notes[8];

static uint64_t random_state;

bool mink_rig_note(const char *name, uint64_t value)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(notes) - 1 && notes[i].name && strcmp(notes[i].name, name))
		i++;
	notes[i].name = name;
	notes[i].value = value;
	return true;
}

void mink_rig_forget_notes(void)
{
	memset(notes, 0, sizeof(notes));
	random_state = 0;
}

void mink_rig_describe(FILE *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(notes) && notes[i].name; i++)
		fprintf(text, "; %s %" PRIu64, notes[i].name, notes[i].value);
	for (size_t i = 0; i < ARRAY_SIZE(mink_rig_nodes); i++)
		if (mink_rig_nodes[i].last_error)
			fprintf(text, "; last on %s: %s",
				(const char *[]){ "A", "B", "VF1", "VF2" }[i],
				mink_rig_nodes[i].last_error);
}

void mink_rig_seed(uint64_t seed)
{
	random_state = seed;
	mink_rig_note("seed", seed);
}

uint32_t mink_rig_random(uint64_t limit)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return (random_state >> 32) * limit >> 32;
}
