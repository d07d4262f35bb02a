// Wraps the function that an expression has become in a loop over a batch.
#pragma once

#include "arguments.hpp"
#include "guard.hpp"

namespace skirret::detail {

// What a library exports for each expression. `library.py` has the same.
struct Step {
    Form form;
    const char* (*type_name)();
    // Null if only the type was asked for.
    void (*run)(const Call&);
};

// What a column holds in place of a value that points at another.
template <class T>
struct Keeps {
    static_assert(!std::is_void_v<T>, "the expression has no value");
    using Type = T;
};

template <>
struct Keeps<const char*> {
    using Type = std::string;
};

template <>
struct Keeps<std::vector<bool>::reference> {
    using Type = bool;
};

// To the built-in language every list is an RVec.
template <class T>
struct AsBuiltIn {
    using Type = T;
};

template <class T>
struct AsBuiltIn<std::vector<T>> {
    using Type = RVec<typename AsBuiltIn<T>::Type>;
};

template <class... Inputs>
constexpr bool any_object = (Column<Inputs>::is_object || ...);

// The type in which an expression that may be built in sees one of its inputs.
template <class T, class... Inputs>
using Seen = std::conditional_t<any_object<Inputs...>, T, typename AsBuiltIn<T>::Type>;

// A call, and the row that it has come to.
struct Progress {
    const Call& call;
    volatile std::size_t row;
};

[[gnu::noinline]] inline void run_guarded(const Call& call, void (*loop)(void* progress)) {
    Progress progress{call, 0};
    const auto problem = guarded(loop, &progress);
    if (!problem.empty()) call.fail(call.core, progress.row, problem.c_str());
}

// For each parameter, `Stored` is the column of a file's objects, or else void.
template <auto function, class... Stored>
struct Loop;

template <class Returned, class... Parameters, Returned (*function)(Parameters&...), class... Stored>
struct Loop<function, Stored...> {
    using Result = typename Keeps<Returned>::Type;

    template <bool is_run>
    static constexpr Step step() {
        Step step{Column<Result>::form, [] { return readable_name(typeid(Result)); }, nullptr};
        if constexpr (is_run) step.run = [](const Call& call) { run_guarded(call, run); };
        return step;
    }

  private:
    static void run(void* context) {
        auto& progress = *static_cast<Progress*>(context);
        [[maybe_unused]] auto arrays = progress.call.arrays;
        // In braces, the inputs take their arrays in order.
        Loop{progress.call, progress.row, Input<Parameters, Stored>(progress.call, arrays)...};
    }

    Loop(const Call& call, volatile std::size_t& current, Input<Parameters, Stored>... inputs) {
        typename Column<Result>::Writer writer(call);
        for (std::size_t row = 0, end = call.num_rows; row < end; ++row) {
            current = row;
            asm volatile("" ::: "memory");
            try {
                writer.add_result([&]() -> Result {
                    return function(Argument<Parameters, Stored>(inputs, row).get()...);
                });
            } catch (const OutOfBounds&) {
                writer.skip();
                call.fail(call.core, row, nullptr);
            }
        }
        writer.give(call);
    }
};

}  // namespace skirret::detail
