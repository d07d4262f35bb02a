// A test double for libdaos: no DAOS, but keys in memory, and faults that a test sets.
// Like the real one, it touches a call's buffers only when the call ends, which may be late.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ABSENT = -1005, PRESENT = -1004, TOO_LONG = -2013, IF_ABSENT = 2, IF_PRESENT = 8 };
enum { KEYS_PER_PAGE = 2, LAST_PAGE = 3, MOST = 4096 };
typedef enum { GET, PUT, REMOVE, LIST, SPACE } Verb;

_Atomic int is_agent_frozen, is_server_down, has_container, connect_error, get_error, put_error;
_Atomic int most_in_flight, num_connections;
_Atomic uint64_t pool_size = 1 << 30;

typedef struct { uint64_t number, kind; } ObjectId;
typedef struct { char *start; size_t room, len; } Buffer;
typedef struct { uint32_t count, filled; Buffer *first; } Buffers;
typedef struct { uint64_t len, kind; } KeyDescriptor;
typedef struct { uint16_t kind; uint64_t next; } Cursor;
typedef struct { uint32_t identity[9]; uint64_t wanted, total[2], free[2]; } PoolInfo;
typedef struct { uint64_t object; char *key, *value; size_t size; } Entry;
typedef struct {
    int code;
    Verb verb;
    uint64_t object, flags, size;
    const char *key;
    void *data, *count, *keys, *cursor;
} Event;

static Entry entries[MOST];
static Event *in_flight[MOST];
static int num_entries, num_in_flight;

static Entry *find(const Event *call) {
    for (Entry *each = entries; each < entries + num_entries; each++)
        if (each->value && each->object == call->object && !strcmp(each->key, call->key))
            return each;
    return NULL;
}

static int get(Event *call) {
    const Entry *found = find(call);
    size_t *size = call->count, room = *size;
    *size = found ? found->size : 0;
    if (!found) return call->flags & IF_PRESENT ? ABSENT : 0;
    if (!call->data) return 0;
    if (room < found->size) return TOO_LONG;
    memcpy(call->data, found->value, found->size);
    return 0;
}

static int put(Event *call) {
    Entry *found = find(call);
    if (found && call->flags & IF_ABSENT) return PRESENT;
    char *value = memcpy(malloc(call->size), call->data, call->size);
    *(found ? found : &entries[num_entries++]) =
        (Entry){call->object, strdup(call->key), value, call->size};
    return 0;
}

static int list(Event *call) {
    Cursor *cursor = call->cursor;
    char *text = ((Buffers *)call->data)->first->start;
    uint32_t count = 0;
    for (; cursor->next < (uint64_t)num_entries && count < KEYS_PER_PAGE; cursor->next++) {
        const Entry *each = &entries[cursor->next];
        if (!each->value || each->object != call->object) continue;
        size_t len = ((KeyDescriptor *)call->keys)[count++].len = strlen(each->key);
        text = (char *)memcpy(text, each->key, len) + len;
    }
    *(uint32_t *)call->count = count;
    cursor->kind = cursor->next == (uint64_t)num_entries ? LAST_PAGE : 1;
    return 0;
}

static int perform(Event *call) {
    PoolInfo *info = call->data;
    switch (call->verb) {
    case GET: return get_error ? get_error : get(call);
    case PUT: return put_error ? put_error : put(call);
    case LIST: return list(call);
    case REMOVE:
        if (find(call)) find(call)->value = NULL;
        return 0;
    default:
        info->total[0] = info->free[0] = pool_size;
        for (int idx = 0; idx < num_entries; idx++)
            info->free[0] -= entries[idx].value ? entries[idx].size : 0;
        return 0;
    }
}

static int start(Event *event, Event call) {
    if (!event) return perform(&call);
    *(in_flight[num_in_flight++] = event) = call;
    if (num_in_flight > most_in_flight) most_in_flight = num_in_flight;
    return 0;
}

// The newest call ends first.
int daos_eq_poll(uint64_t queue, int wait, int64_t micros, unsigned room, Event **ended) {
    if (is_server_down || !num_in_flight) return usleep(micros), 0;
    *ended = in_flight[--num_in_flight];
    (*ended)->code = perform(*ended);
    return 1;
}

int daos_kv_get(uint64_t object, uint64_t, uint64_t flags, const char *key, size_t *size,
                void *out, Event *event) {
    return start(event, (Event){0, GET, object, flags, .key = key, .data = out, .count = size});
}

int daos_kv_put(uint64_t object, uint64_t, uint64_t flags, const char *key, size_t size,
                void *value, Event *event) {
    return start(event, (Event){0, PUT, object, flags, size, key, value});
}

int daos_kv_remove(uint64_t object, uint64_t, uint64_t, const char *key, Event *event) {
    return start(event, (Event){0, REMOVE, object, .key = key});
}

int daos_kv_list(uint64_t object, uint64_t, void *count, void *keys, void *text, void *cursor,
                 Event *event) {
    return start(event, (Event){0, LIST, object, .data = text, count, keys, cursor});
}

int daos_pool_query(uint64_t, void *, PoolInfo *info, void *, Event *event) {
    return start(event, (Event){0, SPACE, .data = info});
}

int daos_init(void) {
    while (is_agent_frozen) usleep(1000);
    return 0;
}

int daos_pool_connect2(void) { return num_connections++, connect_error; }
int daos_cont_open2(void) { return has_container ? 0 : ABSENT; }
int daos_cont_create_with_label(void) { return has_container = 1, 0; }
int daos_kv_open(uint64_t, ObjectId id, unsigned, uint64_t *handle) { return *handle = id.number, 0; }
int daos_obj_generate_oid2(void) { return 0; }
int daos_eq_create(void) { return 0; }
int daos_event_init(void) { return 0; }
int daos_event_fini(void) { return 0; }
const char *d_errdesc(void) { return "a fault of the double"; }
