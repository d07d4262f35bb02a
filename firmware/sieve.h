/* Passes on only some pages of a ROOT file, as its bytes stream off the medium.
 *
 * It is freestanding C11: no heap, no library, and no state but a `struct sieve`. The pages come out
 * whole and untouched, in the order of the file. A basket comes with its key, which says where it was.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of a key up to the end of its title, if both its name and its title have at most 255 bytes. */
#define SIEVE_HEAD_BYTES 576

struct sieve_range {
    uint64_t offset, length;
};

struct sieve {
    /* The file offset of the next byte that is fed. */
    uint64_t position;
    /* The bytes left under the current verdict, and whether they go to `head`, to the output or nowhere. */
    uint64_t left;
    bool is_keeping, is_passing;
    /* Whether it is searching for the next key after damage. */
    bool is_lost;
    /* The bytes in `head`, which buffers the start of a record whose key spans blocks. */
    uint32_t head_length;
    const char *names;
    const struct sieve_range *ranges, *ranges_end;
    uint8_t head[SIEVE_HEAD_BYTES];
};

/* Starts a file with a TTree. `names` has the tree's name and then those of its wanted branches, each
 * ended by a zero, and a last zero. It must outlive the stream. */
void sieve_want_branches(struct sieve *sieve, const char *names);

/* Starts a file with an RNTuple, whose pages have no names. The ranges are in the order of their
 * offsets, and must outlive the stream. Overlapping bytes are passed on once. */
void sieve_want_ranges(struct sieve *sieve, const struct sieve_range *ranges, size_t count);

/* Takes the next bytes of the file, in blocks of any size, and returns how many it has put into `out`,
 * which needs room for `length + SIEVE_HEAD_BYTES`. */
size_t sieve_feed(struct sieve *sieve, const uint8_t *block, size_t length, uint8_t *out);
