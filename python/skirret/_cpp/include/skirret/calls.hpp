// What a call from Python is made of. `thunks.py` writes a function for each combination of types.
#pragma once

#include "extras.hpp"
#include "messages.hpp"
#include "records.hpp"

namespace skirret::detail {

template <class T>
constexpr bool is_character =
    std::is_same_v<T, char> || std::is_same_v<T, signed char> || std::is_same_v<T, unsigned char>;

// Whether the items of a Python list, which are `From`, may be those of a `To`.
template <class To, class From>
constexpr bool can_hold() {
    if constexpr (Number<To> || Number<From>) {
        return Number<To> && Number<From> &&
               std::is_floating_point_v<To> >= std::is_floating_point_v<From>;
    } else if constexpr (Text<To> || Text<From>) {
        return Text<To> && Text<From> && !std::is_same_v<To, std::string_view>;
    } else if constexpr (std::is_same_v<To, From>) {
        return true;
    } else if constexpr (requires {
                             typename To::first_type;
                             typename From::first_type;
                         }) {
        return can_hold<std::remove_const_t<typename To::first_type>,
                        std::remove_const_t<typename From::first_type>>() &&
               can_hold<typename To::second_type, typename From::second_type>();
    } else if constexpr (requires {
                             typename To::first_type;
                             typename From::value_type;
                         }) {
        return can_hold<std::remove_const_t<typename To::first_type>,
                        typename From::value_type>() &&
               can_hold<typename To::second_type, typename From::value_type>();
    } else if constexpr (requires(To to) {
                             to.clear();
                             typename From::value_type;
                         } || (FixedArray<To> && requires { typename From::value_type; })) {
        return std::is_same_v<typename From::value_type, std::nullptr_t> ||
               can_hold<typename To::value_type, typename From::value_type>();
    } else {
        return false;
    }
}

template <class To, class From>
To converted(const From& from) {
    if constexpr (Number<To> || Text<To> || std::is_same_v<To, From>) {
        return To(from);
    } else if constexpr (requires { typename To::first_type; }) {
        using First = std::remove_const_t<typename To::first_type>;
        if constexpr (requires { from.first; }) {
            return {converted<First>(from.first), converted<typename To::second_type>(from.second)};
        } else {
            if (from.size() != 2) fail("a pair has two items");
            return {converted<First>(from[0]), converted<typename To::second_type>(from[1])};
        }
    } else {
        To to{};
        if constexpr (FixedArray<To>) {
            assign(to, from);
        } else if constexpr (!std::is_same_v<typename From::value_type, std::nullptr_t>) {
            for (const auto& item : from) {
                to.insert(to.end(),
                          converted<typename To::value_type, typename From::value_type>(item));
            }
        }
        return to;
    }
}

// A list, a dict or an array, as whichever container the parameter is.
template <class From>
struct AnyContainer {
    template <class To>
        requires(std::is_class_v<To> && can_hold<To, From>())
    operator To() const {
        return converted<To>(items);
    }

    const From& items;
};

template <class From>
AnyContainer<From> any_container(const From& items) {
    return {items};
}

// An integer for a parameter that is an enumeration, and a string for one that is a character.
struct AnyEnumerator {
    template <class To>
        requires std::is_enum_v<To>
    operator To() const {
        return To(number);
    }

    long number;
};

struct AnyCharacter {
    template <class To>
        requires is_character<To>
    operator To() const {
        if (text.size() != 1) fail("a character is a string of the length 1");
        return text[0];
    }

    const std::string& text;
};

// Each of these is a call that depends on its argument, so that one which does not fit is dropped.
template <class To>
To as(auto value) {
    return static_cast<To>(value);
}

// C++ may keep a pointer to a string, as it can to one of Python's in ROOT.
const std::string& interned(const auto& text) { return *skirret_interned(text.data(), text.size()); }

AnyEnumerator any_enumerator(auto number) { return {long(number)}; }
AnyCharacter any_character(const auto& text) { return {text}; }

template <class T>
RVec<T> as_rvec(const std::vector<T>& items) {
    return items;
}

template <class Function>
Function depending_on(const auto&, Function function) {
    return function;
}

// What a result is kept as while it is sent. A reference to a number may be one to a temporary.
template <class T, class Plain = std::remove_cvref_t<T>>
using Lasting = std::conditional_t<Number<Plain> || Text<Plain> || std::is_pointer_v<Plain> ||
                                       std::is_rvalue_reference_v<T>,
                                   Plain, T>;

// The memory of an array of Python's, which the code may write to.
template <class T>
RVec<T> view_of(Reader& reader) {
    reader.list();
    T* const items = reader.get<T*>();
    return RVec<T>(items, reader.get<std::size_t>());
}

// For an array that is a copy, so that a change to it would be lost.
template <class T>
const RVec<T> constant_view_of(Reader& reader) {
    return view_of<T>(reader);
}

template <class T>
void destroy(void* exchange) {
    delete Reader(static_cast<Exchange*>(exchange)->arguments).get<T*>();
}

inline void finish(Exchange& exchange, Writer& writer) {
    exchange.result_size = writer.size;
    exchange.result = std::exchange(writer.data, nullptr);
}

// Gives the type, the address and the number of the items of a list of numbers.
template <class T>
void describe_numbers(void* context) {
    auto& exchange = *static_cast<Exchange*>(context);
    const T& list = *Reader(exchange.arguments).get<T*>();
    using Item = std::remove_cvref_t<decltype(*std::data(list))>;
    Writer writer;
    writer.list_of(number_name<Item>(), std::uintptr_t(std::data(list)), std::size(list));
    finish(exchange, writer);
}

template <class T>
concept HoldsNumbers = requires(const T& list) {
    requires std::is_arithmetic_v<std::remove_cvref_t<decltype(*std::data(list))>>;
    requires sizeof(* std::data(list)) <= 8;
};

// Sends an object by its address. Python destroys it in the end if it `is_owned`.
template <bool is_owned, class T>
void put_object(Writer& writer, T* object) {
    if constexpr (requires { object->write_link_to(writer, is_owned); }) {
        if (object && object->write_link_to(writer, is_owned)) return;
    }
    const void* address = object;
    const char* actual_type = typeid(T).name();
    if constexpr (std::is_polymorphic_v<T> && !is_owned) {
        if (object)
            address = dynamic_cast<const void*>(object), actual_type = typeid(*object).name();
    }
    void (*destructor)(void*) = nullptr, (*numbers)(void*) = nullptr;
    if constexpr (is_owned) destructor = destroy<T>;
    if constexpr (HoldsNumbers<T>) numbers = describe_numbers<T>;
    writer.raw('o').list_of(typeid(T).name(), std::uintptr_t(object), actual_type,
                            std::uintptr_t(address), std::is_const_v<T>, std::uintptr_t(destructor),
                            std::uintptr_t(numbers));
}

// Sends what `make` gives: by value if Python has such a type, and else as an object.
template <class Make>
void put_result(Writer& writer, Make make) {
    using Result = decltype(make());
    using T = std::remove_cvref_t<Result>;
    using Pointee = std::remove_pointer_t<T>;
    if constexpr (std::is_void_v<T> || std::is_null_pointer_v<T>) {
        make(), writer.raw('n');
    } else if constexpr (std::is_enum_v<T>) {
        writer.raw('e').list_of(typeid(T).name(), std::int64_t(make()));
    } else if constexpr (is_character<T>) {
        writer.raw('c', make());
    } else if constexpr (std::is_same_v<T, std::vector<bool>::reference>) {
        writer.put(bool(make()));
    } else if constexpr (std::is_arithmetic_v<T> || Text<T> || std::is_base_of_v<Handle, T> ||
                         std::is_same_v<std::decay_t<T>, const char*> ||
                         std::is_same_v<std::decay_t<T>, char*>) {
        writer.put(make());
    } else if constexpr (std::is_pointer_v<T> && std::is_class_v<Pointee>) {
        put_object<false>(writer, make());
    } else if constexpr (std::is_lvalue_reference_v<Result> && !std::is_pointer_v<T>) {
        put_object<false>(writer, std::addressof(make()));
    } else {
        put_object<true>(writer, new T(make()));
    }
}

// Stands for all the items of a range, which Python gets as a list.
template <class Range>
struct Items {
    Range& range;
};

template <class Range>
Items<Range> items_of(Range& range) {
    return {range};
}

template <class T>
constexpr bool are_items = false;

template <class Range>
constexpr bool are_items<Items<Range>> = true;

template <class Make>
void put_outcome(Writer& writer, Make make) {
    if constexpr (are_items<decltype(make())>) {
        auto& range = make().range;
        writer.list(std::distance(std::begin(range), std::end(range)));
        for (auto place = std::begin(range); place != std::end(range); ++place) {
            put_result(writer, [&]() -> decltype(auto) { return *place; });
        }
    } else {
        put_result(writer, make);
    }
}

// What a smart pointer points at, or else the object itself.
template <class T>
auto& target_of(T& object) {
    if constexpr (requires { object.operator->(); }) {
        return *object.operator->();
    } else {
        return object;
    }
}

// What Python's `bool` and `[]` mean for an object.
template <class T>
bool truth_of(T& object) {
    if constexpr (requires { object ? 1 : 0; }) {
        return object ? true : false;
    } else if constexpr (requires { std::size(object); }) {
        return std::size(object) > 0;
    } else {
        return true;
    }
}

template <class T, class Key>
auto item_of(T& object, Key&& key) -> decltype(object[std::forward<Key>(key)]) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<Key>> &&
                  requires { std::size(object), std::begin(object) + 1; }) {
        const long count = std::size(object), idx = key < 0 ? key + count : key;
        if (idx < 0 || idx >= count) throw OutOfBounds();
        return object[idx];
    } else {
        return object[std::forward<Key>(key)];
    }
}

// A generator of the standard library starts on a sequence of this worker's own.
template <class T>
void reseed(T& variable) {
    if constexpr (requires { variable.seed(variable()), variable.discard(1); }) {
        variable.seed(mixed(variable(), skirret_worker_seed));
    } else if constexpr (requires { variable->seed((*variable)()); }) {
        if (variable) reseed(*variable);
    } else if constexpr (requires { std::begin(variable)->seed((*std::begin(variable))()); }) {
        for (auto& generator : variable) reseed(generator);
    }
}

// One that does so by itself, when it is first used on a worker.
template <class Engine>
struct Parting : Engine {
    Parting(auto&&... seeds) : Engine(seeds...) { part(); }

    auto operator()() { return part(), Engine::operator()(); }
    void seed(auto&&... seeds) { Engine::seed(seeds...), is_common_ = skirret_seed_is_common(); }

  private:
    void part() {
        if (skirret_is_worker && std::exchange(is_common_, false)) reseed<Engine>(*this);
    }

    bool is_common_ = true;
};

}  // namespace skirret::detail

namespace ROOT::VecOps {

// For Python, whose arrays arrive as views.
template <class T>
RVec<T> AsRVec(RVec<T>& view) {
    return RVec<T>(view.data(), view.size());
}

}  // namespace ROOT::VecOps
