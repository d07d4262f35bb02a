// The runtime that all compiled libraries in a process share. `runtime.cpp` defines it.
#pragma once

#include <cstddef>
#include <string>

// Marks what Python looks up in a library. The name must start with `skirret_export_`.
#define SKIRRET_EXPORT extern "C" __attribute__((visibility("default")))

namespace skirret::detail {

// Thrown where ROOT would read garbage. It is an error only if the expression's value is needed.
struct OutOfBounds {};

// Thrown where Python or the core has failed, and knows the cause already.
struct Raised {};

// A thunk's encoded arguments, and its encoded result, which Python frees.
struct Exchange {
    const char* arguments;
    char* result;
    std::size_t result_size;
};

// The callback that receives Python's reply to a request.
using Receive = void (*)(void* receiver, const char* reply, std::size_t size);

}  // namespace skirret::detail

extern "C" {

// Runs `work(context)`, and returns null. If that throws, crashes without corrupting memory, or is
// ended by Ctrl-C, returns the cause, which the caller frees.
char* skirret_guarded(void (*work)(void*), void* context, bool is_per_entry);

// Calls Python or the core from guarded code. No signal jumps out of `work`.
void skirret_unguarded(void (*work)(void*), void* context);

// Sends a request to `requests.py`.
void skirret_ask(const char* request, std::size_t size, void* receiver, skirret::detail::Receive);

// Returns a string that lasts as long as the process, and the same one for equal texts.
const std::string* skirret_interned(const char* text, std::size_t size);

// Returns a random number from the operating system.
unsigned skirret_entropy();

// Whether a generator that is seeded now would start with the same numbers on every worker.
bool skirret_seed_is_common();

// Returns this worker's unique seed while a task runs an entry, and otherwise zero.
unsigned long skirret_seed_of_worker();
extern bool skirret_is_worker;
extern unsigned long skirret_worker_seed;
}
