// The functions of ROOT::VecOps that reduce, pick from and make lists.
#pragma once

#include <tuple>

#include "elementwise.hpp"

namespace skirret::detail {

// Keeps an argument out of deduction, so that it converts.
template <class T>
using Converted = typename std::enable_if<true, T>::type;

// The default order of sorting, in which NaN comes last.
struct Ascending {
    template <class T>
    bool operator()(const T& a, const T& b) const {
        if constexpr (std::is_floating_point_v<T>) {
            return a < b || (a == a && b != b);
        } else {
            return a < b;
        }
    }
};

// Sorts stably. An event's lists are short, and for those `std::stable_sort` spends its time on
// allocating, so they get an insertion sort, which is stable too.
template <class T, class Less>
RVec<T> sorted(RVec<T> list, Less less) {
    if (list.size() > 32) {
        std::stable_sort(list.begin(), list.end(), less);
        return list;
    }
    for (T& next : list) {
        for (T* at = &next; at != list.begin() && less(at[0], at[-1]); --at)
            std::swap(at[0], at[-1]);
    }
    return list;
}

template <class Function, class Tuple, std::size_t... idxs>
auto map(Function& function, Tuple lists, std::index_sequence<idxs...>) {
    const auto make = [&](std::size_t idx) { return function(std::get<idxs>(lists)[idx]...); };
    return RVec<decltype(make(0))>::generate(common_size(std::get<idxs>(lists)...), make);
}

}  // namespace skirret::detail

namespace ROOT::VecOps {

template <class T>
T Sum(const RVec<T>& list, skirret::detail::Converted<T> total = T(0)) {
    for (const T& item : list) total = total + item;
    return total;
}

inline std::size_t Sum(const RVec<bool>& list, std::size_t count = 0) {
    return count + std::count(list.begin(), list.end(), true);
}

template <class T>
T Product(const RVec<T>& list, skirret::detail::Converted<T> product = T(1)) {
    for (const T& item : list) product = product * item;
    return product;
}

template <class A, class B>
auto Dot(const RVec<A>& a, const RVec<B>& b) {
    return Sum(a * b);
}

template <class T>
double Mean(const RVec<T>& list) {
    return list.empty() ? 0 : double(Sum(list)) / list.size();
}

template <class T, class Total>
Total Mean(const RVec<T>& list, Total total) {
    for (const T& item : list) total = total + item;
    return list.empty() ? total : Total(total / list.size());
}

// As in ROOT, the two sums are in the type of the items, and round or overflow accordingly.
template <class T>
double Var(const RVec<T>& list) {
    T total = Sum(list);
    T squares = 0;
    for (const T& item : list) squares += item * item;
    total *= total;
    const double count = list.size();
    return count < 2 ? 0 : 1 / (count - 1) * (squares - total / count);
}

template <class T>
double StdDev(const RVec<T>& list) {
    return std::sqrt(Var(list));
}

template <class T>
bool Any(const RVec<T>& list) {
    for (const T& item : list) {
        if (item) return true;
    }
    return false;
}

template <class T>
bool All(const RVec<T>& list) {
    for (const T& item : list) {
        if (!item) return false;
    }
    return true;
}

template <class T>
std::size_t ArgMin(const RVec<T>& list) {
    return std::min_element(list.begin(), list.end()) - list.begin();
}

template <class T>
std::size_t ArgMax(const RVec<T>& list) {
    return std::max_element(list.begin(), list.end()) - list.begin();
}

template <class T>
T Min(const RVec<T>& list) {
    return list[ArgMin(list)];
}

template <class T>
T Max(const RVec<T>& list) {
    return list[ArgMax(list)];
}

// Applies the last argument, a function, to the items of the lists before it.
template <class... Arguments>
auto Map(Arguments&&... arguments) {
    constexpr auto num_lists = sizeof...(Arguments) - 1;
    const auto all = std::tie(arguments...);
    return skirret::detail::map(std::get<num_lists>(all), all,
                                std::make_index_sequence<num_lists>());
}

template <class T, class Condition>
RVec<T> Filter(const RVec<T>& list, Condition&& condition) {
    return list[Map(list, condition)];
}

template <class T, class... Arguments>
RVec<T> Construct(const RVec<Arguments>&... lists) {
    return skirret::detail::each([](auto&... items) { return T(items...); }, lists...);
}

inline RVec<std::size_t> Range(std::size_t begin, std::size_t end) {
    const auto make = [&](std::size_t idx) { return begin + idx; };
    return RVec<std::size_t>::generate(begin < end ? end - begin : 0, make);
}

inline RVec<std::size_t> Range(std::size_t length) { return Range(0, length); }

inline RVec<long long> Range(long long begin, long long end, long long stride) {
    const auto count = (end - begin + stride - (stride > 0 ? 1 : -1)) / stride;
    const auto make = [&](long long idx) { return begin + idx * stride; };
    return RVec<long long>::generate(std::max(count, 0LL), make);
}

template <class T>
RVec<std::size_t> Enumerate(const RVec<T>& list) {
    return Range(list.size());
}

template <class T = double, class Result = skirret::detail::Floating<T>>
RVec<Result> Linspace(T start, T end, std::size_t count = 128, bool has_end = true) {
    return start + Range(count) * (count > 1 ? (double(end) - start) / (count - has_end) : 0.);
}

template <class T = double, class Result = skirret::detail::Floating<T>>
RVec<Result> Logspace(T start, T end, std::size_t count = 128, bool has_end = true, T base = 10) {
    return pow(base, Linspace<double>(start, end, count, has_end));
}

template <class T = double, class Result = skirret::detail::Floating<T>>
RVec<Result> Arange(T start, T end, T step) {
    return start + Range(std::fmax(std::ceil((double(end) - start) / step), 0)) * double(step);
}

template <class T>
RVec<std::size_t> Nonzero(const RVec<T>& list) {
    return Enumerate(list)[list];
}

template <class T>
RVec<T> Take(const RVec<T>& list, const RVec<std::size_t>& indices) {
    return skirret::detail::each([&](std::size_t idx) { return list[idx]; }, indices);
}

template <class T>
RVec<T> Take(const RVec<T>& list, const RVec<std::size_t>& indices,
             const skirret::detail::Converted<T>& fallback) {
    return skirret::detail::each([&](std::size_t idx) { return list.at(idx, fallback); }, indices);
}

// Returns the first `count` items, or the last ones if it is negative. `Count` is deduced, so that
// `{0}` is taken for a list of indices.
template <class T, class Count, class = std::enable_if_t<std::is_arithmetic_v<Count>>>
RVec<T> Take(const RVec<T>& list, Count count, const skirret::detail::Converted<T>& fallback) {
    const std::size_t taken = std::abs(int(count));
    const std::size_t first = int(count) < 0 ? list.size() - taken : 0;
    return RVec<T>::generate(taken,
                             [&](std::size_t idx) { return list.at(first + idx, fallback); });
}

template <class T, class Count, class = std::enable_if_t<std::is_arithmetic_v<Count>>>
RVec<T> Take(const RVec<T>& list, Count count) {
    const std::size_t taken = std::abs(int(count));
    if (taken > list.size()) skirret::detail::fail("the count is out of range for the list");
    const T* const first = int(count) < 0 ? list.end() - taken : list.begin();
    return RVec<T>(first, first + taken);
}

template <class T>
RVec<T> Drop(const RVec<T>& list, const RVec<std::size_t>& indices) {
    RVec<bool> is_kept(list.size(), true);
    for (const auto idx : indices) {
        if (idx < list.size()) is_kept[idx] = false;
    }
    return list[is_kept];
}

template <class T>
RVec<T> Reverse(const RVec<T>& list) {
    return RVec<T>(list.rbegin(), list.rend());
}

template <class T, class Less = skirret::detail::Ascending>
RVec<T> Sort(const RVec<T>& list, Less less = {}) {
    return skirret::detail::sorted(list, less);
}

template <class T, class Less = skirret::detail::Ascending>
RVec<std::size_t> Argsort(const RVec<T>& list, Less less = {}) {
    return Sort(Enumerate(list), [&](auto a, auto b) { return less(list[a], list[b]); });
}

template <class T, class... Less>
RVec<T> StableSort(const RVec<T>& list, Less... less) {
    return Sort(list, less...);
}

template <class T, class... Less>
RVec<std::size_t> StableArgsort(const RVec<T>& list, Less... less) {
    return Argsort(list, less...);
}

template <class T>
RVec<T> Intersect(const RVec<T>& list, const RVec<T>& other, bool /* is_sorted */ = false) {
    return Filter(list, [&](const T& item) { return Any(other == item); });
}

// Picks items by a mask. A scalar beside a list takes the type of that list's items.
template <class M, class A, class B>
auto Where(const RVec<M>& mask, const A& if_true, const B& if_false) {
    using namespace skirret::detail;
    using Lead = std::conditional_t<is_list<B> && !is_list<A>, B, A>;
    using Other = std::conditional_t<is_list<A> && !is_list<B>, A, B>;
    using T = std::common_type_t<Item<Lead>, Item<Other>>;
    return each([](bool is_true, const T& a, const T& b) { return is_true ? a : b; }, mask, if_true,
                if_false);
}

template <class A, class B, class T = std::common_type_t<A, B>>
RVec<T> Concatenate(const RVec<A>& first, const RVec<B>& second) {
    RVec<T> both(first.begin(), first.end());
    both.append(second.begin(), second.end());
    return both;
}

// Returns the indices of all pairs, with the second running fastest.
inline RVec<RVec<std::size_t>> Combinations(std::size_t first_size, std::size_t second_size) {
    RVec<RVec<std::size_t>> members(2);
    for (std::size_t first = 0; first < first_size; ++first) {
        for (std::size_t second = 0; second < second_size; ++second) {
            members[0].push_back(first);
            members[1].push_back(second);
        }
    }
    return members;
}

template <class A, class B>
RVec<RVec<std::size_t>> Combinations(const RVec<A>& first, const RVec<B>& second) {
    return Combinations(first.size(), second.size());
}

// Returns the indices of all combinations of `size` items, in lexicographic order.
template <class T>
RVec<RVec<std::size_t>> Combinations(const RVec<T>& list, std::size_t size) {
    RVec<RVec<std::size_t>> members(size);
    if (size > list.size()) return members;
    for (auto chosen = Range(size);;) {
        for (std::size_t idx = 0; idx < size; ++idx) members[idx].push_back(chosen[idx]);
        std::size_t movable = size;
        while (movable > 0 && chosen[movable - 1] == list.size() - size + movable - 1) --movable;
        if (movable == 0) return members;
        ++chosen[movable - 1];
        for (; movable < size; ++movable) chosen[movable] = chosen[movable - 1] + 1;
    }
}

}  // namespace ROOT::VecOps
