// Wraps an expression's function in a loop over a batch.
#pragma once

#include "arguments.hpp"
#include "constants.hpp"

namespace skirret::detail {

// What a library exports for each expression. It must match `_ExportedStep` in `steps.py`.
struct Step {
    Form form;
    const char* (*mangled_type)();
    // Null if only the type was asked for.
    void (*run)(const Call&);
    // Whether an input is a pointer, through which code could write even if it is const.
    bool takes_pointer;
};

// The type in which a column stores a result: a value in place of a pointer or a proxy.
template <class T>
struct ColumnValue {
    static_assert(!std::is_void_v<T>, "the expression has no value");
    using Type = T;
};

template <>
struct ColumnValue<const char*> {
    using Type = std::string;
};

template <>
struct ColumnValue<std::vector<bool>::reference> {
    using Type = bool;
};

// A type as the built-in language sees it, to which every list is an RVec.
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

// The parameter type of an expression that is built in, unless one of its inputs is an object.
template <class T, class... Inputs>
using ParameterType = std::conditional_t<any_object<Inputs...>, T, typename AsBuiltIn<T>::Type>;

// Runs ProcessLine's last statement, and stores its value if that is a number or an address.
template <class Statement>
void note_value(void* place, Statement statement) {
    using T = std::remove_cvref_t<decltype(statement())>;
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>) {
        *static_cast<long long*>(place) = (long long)statement();
    } else {
        statement();
    }
}

// A call, and the row and the cell that it has reached, which an error is reported for.
struct Progress {
    const Call& call;
    volatile std::size_t row;
    volatile std::size_t cell_idx;
};

// Runs a loop under the runtime's guard, and reports any failure to the core.
inline void run_guarded(const Call& call, void (*loop)(void* progress)) {
    Progress progress{call, 0, 0};
    if (char* const problem = skirret_guarded(loop, &progress, true)) {
        call.fail(call.core, progress.row, progress.cell_idx, problem);
        std::free(problem);
    }
}

template <class T>
constexpr bool is_pointer = std::is_pointer_v<T> || requires(T pointer) { pointer.operator->(); };

// The loop that calls `function` for each row. `Stored` has a type for each parameter, as in
// `ColumnOf`.
template <auto function, class... Stored>
struct Loop;

template <class Returned, class... Parameters, Returned (*function)(Parameters&...),
          class... Stored>
struct Loop<function, Stored...> {
    using Result = typename ColumnValue<Returned>::Type;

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
        // Braces guarantee the order of evaluation, in which the inputs must take their arrays.
        Loop{progress.call, progress.row, Input<Parameters, Stored>(progress.call, arrays)...};
    }

    Loop(const Call& call, volatile std::size_t& current, Input<Parameters, Stored>... inputs) {
        typename Column<Result>::Writer writer(call);
        for (std::size_t row = 0, end = call.num_rows; row < end; ++row) {
            current = row;
            // The row must be stored before any code that may crash.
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
