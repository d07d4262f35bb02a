#include "sieve.h"

#include <stdbool.h>

/* Places in the file's header, and in the key that starts each record. */
enum { FIRST_RECORD_AT = 8, FILE_HEADER_NEEDED = 12 };
enum { VERSION_AT = 4, KEY_LENGTH_AT = 14, OWN_OFFSET_AT = 18, KEY_NEEDED = 26 };
/* A later version of a key has offsets of eight bytes. */
enum { LAST_NARROW_VERSION = 1000 };
/* As the first byte of a string, it says that the length follows in four more. */
enum { LONG_STRING = 255 };

typedef uint32_t __attribute__((may_alias)) word;
typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned_word;

/* Ibex loads a word from any address, for less than it would take to shift two together. */
static uint8_t *copy(uint8_t *to, const uint8_t *from, size_t length) {
    const uint8_t *end = from + length;
    while (from < end && (uintptr_t)to % sizeof(word) != 0) *to++ = *from++;
    for (const uint8_t *last = end - (end - from) % 64; from < last; from += 64, to += 64) {
#pragma GCC unroll 16
        for (int idx = 0; idx < 16; idx++) ((word *)to)[idx] = ((const unaligned_word *)from)[idx];
    }
    while (from < end) *to++ = *from++;
    return to;
}

static uint32_t big_endian(const uint8_t *bytes, int length) {
    uint32_t number = 0;
    while (length-- > 0) number = number << 8 | *bytes++;
    return number;
}

struct text {
    const uint8_t *bytes;
    uint32_t length;
};

static bool spells(struct text text, const char *name) {
    for (uint32_t idx = 0; idx < text.length; idx++) {
        if (name[idx] == '\0' || text.bytes[idx] != (uint8_t)name[idx]) return false;
    }
    return name[text.length] == '\0';
}

static const char *after(const char *name) {
    while (*name++ != '\0') {}
    return name;
}

static bool is_wanted(const char *names, struct text class, struct text branch, struct text tree) {
    if (!spells(class, "TBasket") || !spells(tree, names)) return false;
    for (const char *name = after(names); *name != '\0'; name = after(name)) {
        if (spells(branch, name)) return true;
    }
    return false;
}

/* What starts with the head is `length` long in all, which is no less than the head. */
static void enter(struct sieve *sieve, uint32_t length, bool is_passing) {
    sieve->left = length - sieve->head_length;
    sieve->is_passing = is_passing;
    sieve->head_length = 0;
    sieve->head_needed = sizeof(uint32_t);
}

/* Reads the string at `*at` of a key, unless the head must first have `*at` bytes. */
static bool take_text(const struct sieve *sieve, uint32_t *at, struct text *text) {
    if (++*at > sieve->head_length) return false;
    text->length = sieve->head[*at - 1];
    if (text->length == LONG_STRING) {
        if ((*at += 4) > sieve->head_length) return false;
        text->length = big_endian(sieve->head + *at - 4, 4);
    }
    text->bytes = sieve->head + *at;
    *at += text->length < SIEVE_HEAD_BYTES ? text->length : SIEVE_HEAD_BYTES;
    return *at <= sieve->head_length;
}

/* Every key holds its own offset. That is how the next one is found after damage. */
static bool is_key(const struct sieve *sieve, bool is_wide) {
    const uint8_t *head = sieve->head;
    uint64_t own_offset = big_endian(head + OWN_OFFSET_AT, 4);
    if (is_wide) own_offset = own_offset << 32 | big_endian(head + OWN_OFFSET_AT + 4, 4);
    int32_t length = (int32_t)big_endian(head, 4), key_length = (int32_t)big_endian(head + KEY_LENGTH_AT, 2);
    return own_offset == sieve->position - sieve->head_length && KEY_NEEDED < key_length &&
           key_length <= length;
}

/* Decides about the record, or says how much of it that takes. Gives how many of the head's bytes
 * are to be passed on. */
static size_t examine(struct sieve *sieve) {
    uint8_t *head = sieve->head;
    uint32_t had = sieve->head_length, length = big_endian(head, 4);
    if (sieve->position == FILE_HEADER_NEEDED && had == FILE_HEADER_NEEDED) {
        uint32_t first_record = big_endian(head + FIRST_RECORD_AT, 4);
        enter(sieve, first_record > had ? first_record : had, false);
        return 0;
    }
    if (had < KEY_NEEDED) {
        /* A negative length marks free space, in which stale baskets may lie. */
        if ((int32_t)length <= -(int32_t)had) {
            enter(sieve, -length, false);
        } else {
            sieve->head_needed = KEY_NEEDED;
        }
        return 0;
    }
    bool is_wide = big_endian(head + VERSION_AT, 2) > LAST_NARROW_VERSION;
    if (had == KEY_NEEDED && !is_key(sieve, is_wide)) {
        for (int idx = 1; idx < KEY_NEEDED; idx++) head[idx - 1] = head[idx];
        sieve->head_length--;
        return 0;
    }
    struct text class, name, title;
    uint32_t at = OWN_OFFSET_AT + (is_wide ? 16 : 8);
    if (take_text(sieve, &at, &class) && take_text(sieve, &at, &name) && take_text(sieve, &at, &title)) {
        enter(sieve, length, is_wanted(sieve->names, class, name, title));
        return sieve->is_passing ? had : 0;
    }
    if (at > SIEVE_HEAD_BYTES || at > big_endian(head + KEY_LENGTH_AT, 2)) {
        enter(sieve, length, false);
    } else {
        sieve->head_needed = (uint16_t)at;
    }
    return 0;
}

/* Enters the next range, or the stretch before it. */
static void follow_ranges(struct sieve *sieve) {
    uint64_t position = sieve->position;
    const struct sieve_range *next = sieve->ranges;
    while (next < sieve->ranges_end && next->offset <= position && next->length <= position - next->offset) next++;
    sieve->ranges = next;
    sieve->is_passing = next < sieve->ranges_end && next->offset <= position;
    if (sieve->is_passing) {
        sieve->left = next->length - (position - next->offset);
    } else {
        sieve->left = next < sieve->ranges_end ? next->offset - position : UINT64_MAX;
    }
}

static void start(struct sieve *sieve, const char *names, const struct sieve_range *ranges, size_t count) {
    sieve->position = sieve->left = 0;
    sieve->head_length = 0;
    sieve->head_needed = FILE_HEADER_NEEDED;
    sieve->names = names;
    sieve->ranges = ranges;
    sieve->ranges_end = count > 0 ? ranges + count : ranges;
}

void sieve_want_branches(struct sieve *sieve, const char *names) { start(sieve, names, NULL, 0); }

void sieve_want_ranges(struct sieve *sieve, const struct sieve_range *ranges, size_t count) {
    start(sieve, NULL, ranges, count);
}

size_t sieve_feed(struct sieve *sieve, const uint8_t *block, size_t length, uint8_t *out) {
    uint8_t *filled = out;
    while (length > 0) {
        if (sieve->left == 0 && sieve->names == NULL) follow_ranges(sieve);
        bool is_in_head = sieve->left == 0;
        uint64_t wanted = is_in_head ? (uint64_t)(sieve->head_needed - sieve->head_length) : sieve->left;
        size_t taken = wanted < length ? (size_t)wanted : length;
        sieve->position += taken;
        if (is_in_head) {
            copy(sieve->head + sieve->head_length, block, taken);
            sieve->head_length += (uint16_t)taken;
            if (taken == wanted) filled = copy(filled, sieve->head, examine(sieve));
        } else {
            if (sieve->is_passing) filled = copy(filled, block, taken);
            sieve->left -= taken;
        }
        block += taken;
        length -= taken;
    }
    return (size_t)(filled - out);
}
