// libdaos's own rate: `client POOL CONTAINER VALUE_BYTES NUM_VALUES IN_FLIGHT` gets values of its
// own into buffers that it reuses, and looks at none.

#include <daos.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "../protocol.hpp"

namespace {

void check(int code) {
    if (code < 0) throw std::runtime_error(d_errdesc(code));
}

struct Get {
    daos_event_t event;  // First, so that its address is the get's.
    daos_size_t size;
    char* value;
};

}  // namespace

int main(int, char** argv) {
    const std::size_t size = std::stoul(argv[3]), count = std::stoul(argv[4]);
    daos_handle_t pool, container, object, queue;
    daos_obj_id_t id{1, 0};
    check(daos_init());
    check(daos_pool_connect(argv[1], nullptr, DAOS_PC_RW, &pool, nullptr, nullptr));
    check(daos_cont_open(pool, argv[2], DAOS_COO_RW, &container, nullptr, nullptr));
    check(daos_obj_generate_oid(container, &id, DAOS_OT_KV_HASHED, OC_UNKNOWN, 0, 0));
    check(daos_kv_open(container, id, DAOS_OO_RW, &object, nullptr));
    check(daos_eq_create(&queue));

    std::vector<Get> gets(std::stoul(argv[5]));
    std::vector<char> values(gets.size() * size, 'x');
    for (std::size_t i = 0; i < gets.size(); ++i) gets[i].value = &values[i * size];
    std::vector<std::string> keys;
    while (keys.size() < count) {
        const char* key = keys.emplace_back(std::to_string(keys.size())).c_str();
        daos_size_t found = 0;
        check(daos_kv_get(object, DAOS_TX_NONE, 0, key, &found, nullptr, nullptr));
        if (found != size) check(daos_kv_put(object, DAOS_TX_NONE, 0, key, size, &values[0], nullptr));
    }

    const auto get_all = [&] {
        std::size_t started = 0, bytes = 0;
        const auto start = [&](Get& get) {
            if (started == count) return;
            check(daos_event_init(&get.event, queue, nullptr));
            const char* key = keys[started++].c_str();
            get.size = size;
            check(daos_kv_get(object, DAOS_TX_NONE, 0, key, &get.size, get.value, &get.event));
        };
        for (Get& get : gets) start(get);
        for (std::size_t ended = 0; ended < count; ++ended) {
            daos_event_t* event = nullptr;
            check(daos_eq_poll(queue, 1, DAOS_EQ_WAIT, 1, &event));
            check(event->ev_error);
            check(daos_event_fini(event));
            bytes += reinterpret_cast<Get*>(event)->size;
            start(*reinterpret_cast<Get*>(event));
        }
        return double(bytes);
    };
    serve(get_all, [](double bytes) { return Answer{{bytes}}; });
}
