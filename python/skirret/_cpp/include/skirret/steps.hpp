// Wraps the function that an expression has become in a loop over a batch.
#pragma once

#include "arguments.hpp"
#include "constants.hpp"

namespace skirret::detail {

// What a library exports for each expression. `steps.py` has the same.
struct Step {
    Form form;
    const char* (*mangled_type)();
    // Null if only the type was asked for.
    void (*run)(const Call&);
    // Whether it is given a pointer, through which it could write although that is const.
    bool takes_pointer;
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

// Gives ProcessLine the value of its last statement, if that is a number or an address.
template <class Statement>
void note_value(void* place, Statement statement) {
    using T = std::remove_cvref_t<decltype(statement())>;
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>) {
        *static_cast<long long*>(place) = (long long)statement();
    } else {
        statement();
    }
}

// A call, and where it has come to.
struct Progress {
    const Call& call;
    volatile std::size_t row, cell_idx;
};

inline void run_guarded(const Call& call, void (*loop)(void* progress)) {
    Progress progress{call, 0, 0};
    if (char* const problem = skirret_guarded(loop, &progress, true)) {
        call.fail(call.core, progress.row, progress.cell_idx, problem);
        std::free(problem);
    }
}

template <class T>
constexpr bool is_pointer = std::is_pointer_v<T> || requires(T pointer) { pointer.operator->(); };

// For each parameter, `Stored` is the column of a file's objects, or else void.
template <auto function, class... Stored>
struct Loop;

template <class Returned, class... Parameters, Returned (*function)(Parameters&...),
          class... Stored>
struct Loop<function, Stored...> {
    using Result = typename Keeps<Returned>::Type;

    template <bool is_run>
    static constexpr Step step() {
        Step step{Column<Result>::form, [] { return typeid(Result).name(); }, nullptr,
                  (is_pointer<Parameters> || ...)};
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
                call.fail(call.core, row, 0, nullptr);
            }
        }
        writer.give(call);
    }
};

}  // namespace skirret::detail
