#include "sieve.h"

/* Byte offsets in the file's header, and in the key that starts each record. */
enum { FIRST_RECORD_AT = 8 };
enum { VERSION_AT = 4, KEY_LENGTH_AT = 14, OWN_OFFSET_AT = 18, KEY_NEEDED = 26 };
/* Keys of a later version than this have offsets of eight bytes. */
enum { LAST_NARROW_VERSION = 1000 };
/* A string that starts with this byte has its length in the next four. */
enum { LONG_STRING = 255 };

typedef uint32_t __attribute__((may_alias)) word;
typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned_word;

/* Copies bytes, and returns the end of the copy. It moves words even from unaligned addresses, since
 * Ibex loads those faster than it would shift two aligned ones together. */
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

static uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)(bytes[0] << 8 | bytes[1]) << 16 | (uint32_t)(bytes[2] << 8 | bytes[3]);
}

static uint32_t min(uint64_t left, uint32_t right) { return left < right ? (uint32_t)left : right; }

struct text {
    const uint8_t *bytes;
    uint32_t length;
};

static bool equals(struct text text, const char *name) {
    for (uint32_t idx = 0; idx < text.length; idx++) {
        if (name[idx] == '\0' || text.bytes[idx] != (uint8_t)name[idx]) return false;
    }
    return name[text.length] == '\0';
}

static const char *next_name(const char *name) {
    while (*name++ != '\0') {}
    return name;
}

static bool is_wanted(const char *names, struct text class, struct text branch, struct text tree) {
    if (!equals(class, "TBasket") || !equals(tree, names)) return false;
    for (const char *name = next_name(names); *name != '\0'; name = next_name(name)) {
        if (equals(branch, name)) return true;
    }
    return false;
}

/* Reads the string at `*at` of a key, and moves `*at` past it. Returns false if the key is too short,
 * and `*at` is then the length that it needs. */
static bool take_text(struct text key, uint32_t *at, struct text *text) {
    if (++*at > key.length) return false;
    text->length = key.bytes[*at - 1];
    if (text->length == LONG_STRING) {
        if ((*at += 4) > key.length) return false;
        text->length = big_endian(key.bytes + *at - 4);
    }
    text->bytes = key.bytes + *at;
    *at += min(text->length, SIEVE_HEAD_BYTES);
    return *at <= key.length;
}

/* What to do with the next `length` bytes. A stray byte starts no record, and is skipped. */
struct verdict {
    enum { WAIT_FOR, SKIP, PASS, STRAY } action;
    uint32_t length;
};

/* Decides what to do with the record at `offset`, from the `head` of it that has arrived. Once decided,
 * more bytes never change the verdict. */
static struct verdict judge(const struct sieve *sieve, struct text head, uint64_t offset) {
    const struct verdict stray = {STRAY, 1};
    const uint8_t *bytes = head.bytes;
    if (head.length < KEY_NEEDED) return (struct verdict){WAIT_FOR, KEY_NEEDED};
    if (offset == 0) {
        uint32_t first_record = big_endian(bytes + FIRST_RECORD_AT);
        return first_record > 0 ? (struct verdict){SKIP, first_record} : stray;
    }
    uint32_t length = big_endian(bytes);
    uint32_t key_length = big_endian(bytes + KEY_LENGTH_AT) >> 16;
    /* A negative length marks free space, in which stale baskets may lie. */
    if ((int32_t)length < 0) return sieve->is_lost ? stray : (struct verdict){SKIP, -length};

    /* Every key holds its own offset. That is how the next one is found after damage. */
    bool is_wide = big_endian(bytes + VERSION_AT) >> 16 > LAST_NARROW_VERSION;
    uint64_t own_offset = big_endian(bytes + OWN_OFFSET_AT);
    if (is_wide) own_offset = own_offset << 32 | big_endian(bytes + OWN_OFFSET_AT + 4);
    if (own_offset != offset || key_length <= KEY_NEEDED || key_length > length) return stray;

    uint32_t room = min(key_length, SIEVE_HEAD_BYTES);
    uint32_t at = OWN_OFFSET_AT + (is_wide ? 16 : 8);
    struct text key = {bytes, min(head.length, room)};
    struct text class, name, title;
    if (take_text(key, &at, &class) && take_text(key, &at, &name) && take_text(key, &at, &title)) {
        return (struct verdict){is_wanted(sieve->names, class, name, title) ? PASS : SKIP, length};
    }
    return at > room ? (struct verdict){SKIP, length} : (struct verdict){WAIT_FOR, at};
}

/* Enters the next record, which starts in the buffered head or else in the block. Most keys lie within
 * one block, and are parsed in place without a copy. Returns the end of the output. */
static uint8_t *follow_records(struct sieve *sieve, const uint8_t *block, size_t length, uint8_t *out) {
    uint32_t had = sieve->head_length;
    struct text head = {had > 0 ? sieve->head : block, had > 0 ? had : min(length, SIEVE_HEAD_BYTES)};
    struct verdict verdict = judge(sieve, head, sieve->position - had);
    sieve->is_keeping = verdict.action == WAIT_FOR;
    if (sieve->is_keeping) {
        sieve->left = verdict.length - had;
        return out;
    }
    uint32_t used = min(verdict.length, had);
    sieve->is_lost = verdict.action == STRAY;
    sieve->is_passing = verdict.action == PASS;
    sieve->left = verdict.length - used;
    sieve->head_length = had - used;
    if (sieve->is_passing) return copy(out, sieve->head, used);
    for (uint32_t idx = used; idx < had; idx++) sieve->head[idx - used] = sieve->head[idx];
    return out;
}

/* Enters the next range, or the gap before it. */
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
    sieve->is_keeping = sieve->is_lost = false;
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
    for (;;) {
        if (sieve->left == 0) {
            if (length == 0 && sieve->head_length == 0) break;
            if (sieve->names == NULL) {
                follow_ranges(sieve);
            } else {
                filled = follow_records(sieve, block, length, filled);
            }
            continue;
        }
        if (length == 0) break;
        size_t taken = sieve->left < length ? (size_t)sieve->left : length;
        if (sieve->is_keeping) {
            copy(sieve->head + sieve->head_length, block, taken);
            sieve->head_length += (uint32_t)taken;
        } else if (sieve->is_passing) {
            filled = copy(filled, block, taken);
        }
        sieve->position += taken;
        sieve->left -= taken;
        block += taken;
        length -= taken;
    }
    return (size_t)(filled - out);
}
