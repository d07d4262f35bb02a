// Calls a function that Numba has compiled. `numba_functions.py` has its calling convention.
#pragma once

#include <tuple>

#include "elementwise.hpp"

namespace skirret::detail {

template <class T>
auto items_and_count(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
        return std::tuple(&value, std::ptrdiff_t(1));
    } else {
        return std::tuple(value.data(), std::ptrdiff_t(value.size()));
    }
}

template <class Result, class... Arguments>
Result call_numba(const char* name, void* function, const Arguments&... arguments) {
    struct {
        void* items;
        std::ptrdiff_t count;
    } result{};
    const auto call = [&](auto... raw) {
        return reinterpret_cast<bool (*)(decltype(raw)..., void*)>(function)(raw..., &result);
    };
    if (!std::apply(call, std::tuple_cat(items_and_count(arguments)...))) {
        throw std::runtime_error(std::string(name) + " has raised an exception");
    }
    Result value;
    if constexpr (std::is_arithmetic_v<Result>) {
        value = *static_cast<Result*>(result.items);
    } else {
        const auto* const first = static_cast<typename Result::value_type*>(result.items);
        value = Result(first, first + result.count);
    }
    std::free(result.items);
    return value;
}

}  // namespace skirret::detail
