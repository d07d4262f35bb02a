// Turns an exception in users' code into an error of the run, and so the crashes that spoil no
// memory.
#pragma once

#include <cxxabi.h>
#include <setjmp.h>
#include <signal.h>

#include <typeinfo>

#include "basics.hpp"

namespace skirret::detail {

// The text is never freed.
inline const char* readable_name(const std::type_info& type) {
    const char* const name = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
    return name ? name : type.name();
}

// Set while this thread runs users' code.
SKIRRET_SHARED thread_local sigjmp_buf* way_out = nullptr;
SKIRRET_SHARED struct sigaction earlier_actions[NSIG] = {};

inline void on_crash(int signal, siginfo_t* info, void* context) {
    const bool is_wild = signal == SIGSEGV && reinterpret_cast<std::uintptr_t>(info->si_addr) >> 16;
    const bool is_null = signal == SIGSEGV && info->si_code == SEGV_MAPERR && !is_wild;
    if (way_out && (is_null || signal != SIGSEGV)) siglongjmp(*way_out, signal);
    const struct sigaction& earlier = earlier_actions[signal];
    if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(signal, info, context);
    sigaction(signal, &earlier, nullptr);
    raise(signal);
}

SKIRRET_SHARED bool catches_crashes = false;

inline void catch_crashes() {
    if (std::exchange(catches_crashes, true)) return;
    struct sigaction action = {};
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    for (int signal : {SIGFPE, SIGSEGV, SIGILL, SIGTRAP}) {
        sigaction(signal, &action, &earlier_actions[signal]);
    }
}

// Gives what went wrong in `work(context)`, or nothing.
[[gnu::noinline]] inline std::string guarded(void (*work)(void*), void* context) {
    const auto thrown = [] {
        return std::string("C++ threw ") + readable_name(*abi::__cxa_current_exception_type());
    };
    sigjmp_buf place;
    struct Entered {
        ~Entered() { way_out = nullptr; }
    } entered;
    switch (sigsetjmp(place, false)) {
        case 0:
            break;
        case SIGFPE:
            return "integer division by zero, or one that overflows,";
        case SIGSEGV:
            return "a null pointer is followed";
        default:
            return "integer division by zero, or a function that ends without a `return`,";
    }
    try {
        way_out = &place;
        work(context);
        return "";
    } catch (const OutOfBounds&) {
        return "an index is out of range";
    } catch (const std::exception& error) {
        return thrown() + " (" + error.what() + ")";
    } catch (const char* text) {
        return std::string("C++ threw a string (") + text + ")";
    } catch (const std::string& text) {
        return "C++ threw a string (" + text + ")";
    } catch (...) {
        return thrown();
    }
}

}  // namespace skirret::detail
