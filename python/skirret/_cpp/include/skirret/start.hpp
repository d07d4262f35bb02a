// Runs the constructors of a library's global variables, and lives to tell if one fails.
#pragma once

#include "guard.hpp"

#ifdef __ELF__
#include <link.h>
#endif

#define SKIRRET_EXPORT extern "C" __attribute__((visibility("default")))

// Follows each declaration. It compiles only if that has closed all that it opened.
#define SKIRRET_DECLARED(idx)                                                       \
    extern "C++" {                                                                  \
    static const int skirret_declared_##idx = skirret_start.num_declared = idx + 1; \
    }                                                                               \
    static_assert(sizeof(::skirret_declared_##idx));

namespace skirret::detail {

// `library.py` has the same.
struct Start {
    int num_declared;
    const char* problem;
};

}  // namespace skirret::detail

// Protected, since each library must use its own.
extern "C" {
__attribute__((visibility("protected"))) skirret::detail::Start skirret_start;
}

#ifdef __ELF__
namespace skirret::detail {

using Constructor = void (*)();

static void construct_all();

// The first of those that the loader calls. No exception may pass through the loader, so this calls
// the others itself, and leaves it nothing to do.
__attribute__((section(".init_array.00101"), used)) static Constructor first_constructor =
    construct_all;

static void construct_all() {
    catch_crashes();
    auto* entry = _DYNAMIC;
    while (entry->d_tag != DT_INIT_ARRAYSZ) ++entry;
    Constructor* all = &first_constructor;
    // The compiler must not know that it points at just one.
    asm("" : "+r"(all));
    for (std::size_t idx = 1; idx < entry->d_un.d_val / sizeof(Constructor); ++idx) {
        Constructor next = std::exchange(all[idx], [] {});
        if (skirret_start.problem) continue;
        const auto problem =
            guarded([](void* next) { (*static_cast<Constructor*>(next))(); }, &next);
        if (!problem.empty()) skirret_start.problem = strdup(problem.c_str());
    }
}

}  // namespace skirret::detail
#endif
