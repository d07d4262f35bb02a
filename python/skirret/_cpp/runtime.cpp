// Guards user code: turns exceptions, recoverable crashes and Ctrl-C into errors.

#include "skirret/runtime.hpp"

#include <cxxabi.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <string>
#include <tuple>
#include <typeinfo>
#include <unordered_set>
#include <utility>

using namespace skirret::detail;

// `runtime.py` sets these variables.
extern "C" {
void (*skirret_answer)(const char*, std::size_t, bool is_per_entry, void*, Receive) = nullptr;
bool skirret_is_worker = false;
unsigned long skirret_worker_seed = 0;
// Whether some code has a `thread_local` variable.
bool skirret_keeps_threads = false;
// Whether seeds are being set for this worker alone.
bool skirret_seeds_are_own = false;
}

namespace {

constexpr int kMostThreads = 4096;
constexpr int kMostNestedStatics = 64;
// After Ctrl-C, code has 0.3 s to return. Then it is abandoned at the first tick that finds it in
// its own library, since the C library may hold a lock. After 2,000 ticks, it is abandoned
// anywhere.
constexpr itimerspec kTicks{.it_interval = {0, 1'000'000}, .it_value = {0, 300'000'000}};
constexpr int kMostTicks = 2000;
constexpr int kTickSignal = SIGURG;

// The state of one guarded call.
struct Guard {
    sigjmp_buf jump_buffer;
    bool is_per_entry = false;
    volatile bool is_suspended = false;
    volatile bool has_timer = false;
    volatile int num_ticks = 0;
    timer_t timer{};
    // The static variables whose initialisers are running.
    __cxxabiv1::__guard* statics[kMostNestedStatics]{};
    volatile int num_statics = 0;
};

// The address range of one library of user code, in a linked list.
struct Library {
    std::uintptr_t start;
    std::uintptr_t end;
    const Library* next;
};

thread_local Guard* guard = nullptr;
std::atomic<pid_t> guarded_threads[kMostThreads];
std::atomic<const Library*> libraries;
struct sigaction earlier_actions[NSIG];
struct sigaction first_interrupt_action;

// Forwards a signal to the handler that was installed before ours.
void pass_on(const struct sigaction& earlier, int signal, siginfo_t* info, void* context) {
    if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(signal, info, context);
    if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) earlier.sa_handler(signal);
}

// Jumps out of guarded code after a crash that leaves memory intact, such as a null dereference.
void on_crash(int signal, siginfo_t* info, void* context) {
    const bool is_low = reinterpret_cast<std::uintptr_t>(info->si_addr) >> 16 == 0;
    const bool is_recoverable = signal != SIGSEGV || (is_low && info->si_code == SEGV_MAPERR);
    if (guard && !guard->is_suspended && is_recoverable) siglongjmp(guard->jump_buffer, signal);
    const struct sigaction& earlier = earlier_actions[signal];
    if (earlier.sa_flags & SA_SIGINFO) return earlier.sa_sigaction(signal, info, context);
    sigaction(signal, &earlier, nullptr);
    raise(signal);
}

// Passes Ctrl-C on to Python, and sends a tick to each thread that is in guarded code.
void on_interrupt(int signal, siginfo_t* info, void* context) {
    // A handler that was installed between two of ours passes the signal back, which would loop.
    static std::atomic<bool> is_passing;
    if (is_passing.exchange(true)) return pass_on(first_interrupt_action, signal, info, context);
    pass_on(earlier_actions[signal], signal, info, context);
    is_passing = false;
    for (const pid_t thread : guarded_threads) {
        if (thread) syscall(SYS_tgkill, getpid(), thread, kTickSignal);
    }
}

bool is_in_users_code(const void* context) {
    [[maybe_unused]] const auto& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
    const std::uintptr_t address = machine.gregs[REG_RIP];
#elif defined(__aarch64__)
    const std::uintptr_t address = machine.pc;
#else
    const std::uintptr_t address = 0;
#endif
    for (const Library* library = libraries; library; library = library->next) {
        if (library->start <= address && address < library->end) return true;
    }
    return false;
}

// Starts the thread's timer on the first tick, and jumps out on a later one. See `kTicks`.
void on_tick(int signal, siginfo_t* info, void* context) {
    if (!guard || (info->si_code != SI_TKILL && info->si_code != SI_TIMER)) {
        pass_on(earlier_actions[signal], signal, info, context);
    } else if (info->si_code == SI_TKILL && !guard->has_timer) {
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = kTickSignal;
        event._sigev_un._tid = syscall(SYS_gettid);
        guard->has_timer = timer_create(CLOCK_MONOTONIC, &event, &guard->timer) == 0;
        if (guard->has_timer) timer_settime(guard->timer, 0, &kTicks, nullptr);
    } else if (info->si_code == SI_TIMER && guard->has_timer && !guard->is_suspended) {
        guard->num_ticks = guard->num_ticks + 1;
        if (is_in_users_code(context) || guard->num_ticks > kMostTicks) {
            siglongjmp(guard->jump_buffer, SIGINT);
        }
    }
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | flags;
    struct sigaction earlier;
    sigaction(signal, &action, &earlier);
    if (earlier.sa_sigaction != handler) earlier_actions[signal] = earlier;
}

// Hooks Ctrl-C. Python may have reset its handler since the last call, as a notebook does per cell.
void watch_for_interrupts() {
    struct sigaction current;
    sigaction(SIGINT, nullptr, &current);
    const bool is_handled = current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN;
    if (!is_handled || current.sa_sigaction == on_interrupt) return;
    if (!first_interrupt_action.sa_handler) first_interrupt_action = current;
    handle(SIGINT, on_interrupt, 0);
}

// Words the exception that is being handled. The caller frees the message.
char* thrown(const char* detail) {
    const char* const mangled = abi::__cxa_current_exception_type()->name();
    char* const name = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
    char* problem = nullptr;
    const char* const format = detail ? "C++ threw %s (%s)" : "C++ threw %s";
    const int length = asprintf(&problem, format, name ? name : mangled, detail);
    std::free(name);
    return length < 0 ? strdup("C++ threw") : problem;
}

char* caught(void (*work)(void*), void* context) {
    try {
        work(context);
        return nullptr;
    } catch (const OutOfBounds&) {
        return strdup("an index is out of range");
    } catch (const std::exception& error) {
        return thrown(error.what());
    } catch (const char* text) {
        return thrown(text);
    } catch (const std::string& text) {
        return thrown(text.c_str());
    } catch (...) {
        return thrown(nullptr);
    }
}

const char* cause_of(int signal) {
    switch (signal) {
        case SIGINT:
            return "Ctrl-C has ended the code";
        case SIGFPE:
            return "integer division by zero, or one that overflows,";
        case SIGSEGV:
            return "a null pointer is followed";
        default:
            return "integer division by zero, or a function that ends without a `return`,";
    }
}

// Runs guarded code on this thread, which is listed in `guarded_threads` meanwhile.
char* guarded_here(void (*work)(void*), void* context, bool is_per_entry) {
    Guard current;
    current.is_per_entry = is_per_entry;
    Guard* const outer = guard;
    const pid_t thread = syscall(SYS_gettid);
    std::atomic<pid_t>* volatile place = guarded_threads;
    for (pid_t none = 0; !place->compare_exchange_strong(none, thread); none = 0) {
        place = place + 1 == std::end(guarded_threads) ? guarded_threads : place + 1;
    }
    char* problem;
    if (const int signal = sigsetjmp(current.jump_buffer, false)) {
        guard = outer;
        for (int idx = 0; idx < current.num_statics && idx < kMostNestedStatics; ++idx) {
            abi::__cxa_guard_abort(current.statics[idx]);
        }
        problem = strdup(cause_of(signal));
    } else {
        guard = &current;
        problem = caught(work, context);
        guard = outer;
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (current.has_timer) timer_delete(current.timer);
    *place = 0;
    return problem;
}

// A thread that lasts as long as the process. The core's threads end with each run, and would take
// users' `thread_local` variables with them.
struct PersistentThread {
    static inline thread_local bool is_current = false;
    std::atomic<bool> is_busy;
    bool is_started;
    sem_t has_work;
    sem_t is_done;
    void (*work)(void*);
    void* context;
    bool is_per_entry;
    char* problem;

    static void* serve(void* self) {
        auto& thread = *static_cast<PersistentThread*>(self);
        for (is_current = true;; sem_post(&thread.is_done)) {
            while (sem_wait(&thread.has_work) != 0) continue;
            thread.problem = guarded_here(thread.work, thread.context, thread.is_per_entry);
        }
    }
} persistent_threads[kMostThreads];

char* guarded_on_persistent_thread(void (*work)(void*), void* context, bool is_per_entry) {
    for (PersistentThread& thread : persistent_threads) {
        if (thread.is_busy.exchange(true)) continue;
        if (!thread.is_started) {
            sem_init(&thread.has_work, false, 0);
            sem_init(&thread.is_done, false, 0);
            pthread_t handle;
            thread.is_started = pthread_create(&handle, nullptr, thread.serve, &thread) == 0;
        }
        if (!thread.is_started) break;
        thread.work = work;
        thread.context = context;
        thread.is_per_entry = is_per_entry;
        sem_post(&thread.has_work);
        while (sem_wait(&thread.is_done) != 0) continue;
        char* const problem = thread.problem;
        thread.is_busy = false;
        return problem;
    }
    return strdup("no thread could be started for the code");
}

void handle_signals() {
    for (int signal : {SIGFPE, SIGSEGV, SIGILL, SIGTRAP}) handle(signal, on_crash, SA_NODEFER);
    handle(kTickSignal, on_tick, SA_NODEFER | SA_RESTART);
}

[[gnu::constructor]] void start() {
    handle_signals();
    pthread_atfork(nullptr, nullptr, [] {
        for (auto& thread : persistent_threads) thread.is_busy = thread.is_started = false;
        for (auto& thread : guarded_threads) thread = 0;
    });
}

}  // namespace

extern "C" {

void skirret_handle_signals() { handle_signals(); }

// `getentropy` is avoided, since it is newer than the C library that conda's compilers may target.
unsigned skirret_entropy() {
    timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    unsigned number = now.tv_nsec ^ getpid() << 16;
    if (std::FILE* const source = std::fopen("/dev/urandom", "rb")) {
        std::ignore = std::fread(&number, sizeof number, 1, source);
        std::fclose(source);
    }
    return number;
}

char* skirret_guarded(void (*work)(void*), void* context, bool is_per_entry) {
    watch_for_interrupts();
    const bool moves = skirret_keeps_threads && !PersistentThread::is_current;
    return (moves ? guarded_on_persistent_thread : guarded_here)(work, context, is_per_entry);
}

void skirret_unguarded(void (*work)(void*), void* context) {
    if (guard) guard->is_suspended = true;
    work(context);
    if (guard) guard->is_suspended = false;
}

void skirret_ask(const char* request, std::size_t size, void* receiver, Receive receive) {
    auto ask = [&] {
        const bool is_per_entry = !guard || guard->is_per_entry;
        if (skirret_answer) skirret_answer(request, size, is_per_entry, receiver, receive);
    };
    skirret_unguarded([](void* work) { (*static_cast<decltype(ask)*>(work))(); }, &ask);
}

const std::string* skirret_interned(const char* text, std::size_t size) {
    static std::mutex mutex;
    static auto& strings = *new std::unordered_set<std::string>;
    const std::lock_guard lock(mutex);
    return &*strings.emplace(text, size).first;
}

bool skirret_seed_is_common() {
    const bool is_of_entry = guard && guard->is_per_entry && guard->num_statics == 0;
    return !is_of_entry && !skirret_seeds_are_own;
}

unsigned long skirret_seed_of_worker() {
    return guard && guard->is_per_entry && guard->num_statics == 0 ? skirret_worker_seed : 0;
}

// Registers a library's address range, which its linker script provides.
void skirret_start_library(const char* start, const char* end) {
    auto* const library = new Library{std::uintptr_t(start), std::uintptr_t(end), libraries};
    while (!libraries.compare_exchange_weak(library->next, library)) continue;
}

// Returns a demangled name that the caller frees, or null.
char* skirret_demangled(const char* name) {
    return abi::__cxa_demangle(name, nullptr, nullptr, nullptr);
}

void skirret_free(void* memory) { std::free(memory); }

// The linker wraps each static variable's initialiser in these, so that a jump can abort it.
int __wrap___cxa_guard_acquire(__cxxabiv1::__guard* variable) {
    if (!abi::__cxa_guard_acquire(variable)) return false;
    if (guard && guard->num_statics < kMostNestedStatics)
        guard->statics[guard->num_statics] = variable;
    if (guard) guard->num_statics = guard->num_statics + 1;
    return true;
}

void __wrap___cxa_guard_release(__cxxabiv1::__guard* variable) {
    if (guard) guard->num_statics = guard->num_statics - 1;
    abi::__cxa_guard_release(variable);
}

void __wrap___cxa_guard_abort(__cxxabiv1::__guard* variable) {
    if (guard) guard->num_statics = guard->num_statics - 1;
    abi::__cxa_guard_abort(variable);
}
}
