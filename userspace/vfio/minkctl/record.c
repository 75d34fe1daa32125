// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The file format of records, which minkctl(8) describes. */
#include <err.h>

#include "minkctl.h"

#define MAGIC "minkctl-record"
#define VERSION 1
#define WORDS_IN_LINE 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void mink_write_record(FILE *file, const struct mink_record *record)
{
	fprintf(file, MAGIC " %d\n", VERSION);
	for (size_t i = 0; i < record->count; i++) {
		const struct mink_response *response = &record->responses[i];
		size_t words = MINK_RESPONSE_BYTES / 4;

		while (words && !mink_load32(response->bytes + 4 * (words - 1)))
			words--;
		fprintf(file, "answer %s %zu", response->name, words);
		for (size_t word = 0; word < words; word++)
			fprintf(file, "%c%08x", word % WORDS_IN_LINE ? ' ' : '\n',
				mink_load32(response->bytes + 4 * word));
		fputc('\n', file);
	}
	fprintf(file, "end %zu answers\n", record->count);
}

struct reader {
	const char *path;
	FILE *file;
	char token[64];
};

static bool advance(struct reader *reader)
{
	bool found = fscanf(reader->file, "%63s", reader->token) == 1;

	if (ferror(reader->file))
		err(MINK_EXIT_TROUBLE, "%s", reader->path);
	return found;
}

static const char *next(struct reader *reader)
{
	if (!advance(reader))
		errx(MINK_EXIT_TROUBLE, "%s is truncated", reader->path);
	return reader->token;
}

static void expect(struct reader *reader, bool found, const char *what)
{
	if (found)
		return;
	if (feof(reader->file))
		errx(MINK_EXIT_TROUBLE, "%s is truncated", reader->path);
	errx(MINK_EXIT_TROUBLE, "%s is damaged: byte %ld has '%s' in place of %s", reader->path,
	     ftell(reader->file) - (long)strlen(reader->token), reader->token, what);
}

static size_t read_count(struct reader *reader, size_t max)
{
	char *end;
	size_t count = strtoul(next(reader), &end, 10);

	expect(reader, *reader->token && !*end && count <= max, "a count");
	return count;
}

static void read_response(struct reader *reader, struct mink_response *response)
{
	size_t words;

	snprintf(response->name, sizeof(response->name), "%s", next(reader));
	words = read_count(reader, MINK_RESPONSE_BYTES / 4);
	for (size_t i = 0; i < words; i++) {
		const char *word = next(reader);

		expect(reader, strlen(word) == 8 && strspn(word, "0123456789abcdefABCDEF") == 8,
		       "eight hexadecimal digits");
		mink_store32(response->bytes + 4 * i, strtoul(word, NULL, 16));
	}
}

void mink_read_record(const char *path, struct mink_record *record)
{
	struct reader reader = { path, fopen(path, "r") };
	size_t version;

	if (!reader.file)
		err(MINK_EXIT_TROUBLE, "%s", path);
	if (!advance(&reader) ||
	    (strcmp(reader.token, MAGIC) && strcmp(reader.token, BYTE_ORDER_MARK MAGIC)))
		errx(MINK_EXIT_TROUBLE,
		     "%s is not a record: it does not start with " MAGIC " in ASCII", path);
	version = read_count(&reader, SIZE_MAX);
	if (version != VERSION)
		errx(MINK_EXIT_TROUBLE, "%s has version %zu, and this minkctl reads version %d",
		     path, version, VERSION);

	while (strcmp(next(&reader), "end")) {
		expect(&reader, !strcmp(reader.token, "answer"), "'answer' or 'end'");
		if (record->count == MINK_MAX_RESPONSES)
			errx(MINK_EXIT_TROUBLE, "%s has over %d answers", path, MINK_MAX_RESPONSES);
		read_response(&reader, &record->responses[record->count++]);
	}
	expect(&reader, read_count(&reader, SIZE_MAX) == record->count, "the number of answers");
	expect(&reader, !strcmp(next(&reader), "answers"), "'answers'");
	if (advance(&reader))
		errx(MINK_EXIT_TROUBLE, "%s goes on after its end, with '%s'", path, reader.token);
	fclose(reader.file);
}
