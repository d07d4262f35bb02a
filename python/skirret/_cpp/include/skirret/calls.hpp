// Converts the arguments and results of calls from Python, for the thunks that `thunks.py` writes.
#pragma once

#include "extras.hpp"
#include "messages.hpp"
#include "records.hpp"

namespace skirret::detail {

template <class T>
constexpr bool is_character =
    std::is_same_v<T, char> || std::is_same_v<T, signed char> || std::is_same_v<T, unsigned char>;

// Whether a value from Python, of the type `From`, can be converted to a `To`.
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

// Converts a value from Python, item by item if it is a container.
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

// A list, a dict or an array that converts to whichever container the parameter is.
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

// An integer that converts to whichever enumeration the parameter is.
struct AnyEnumerator {
    template <class To>
        requires std::is_enum_v<To>
    operator To() const {
        return To(number);
    }

    long number;
};

// A string that converts to a character.
struct AnyCharacter {
    template <class To>
        requires is_character<To>
    operator To() const {
        if (text.size() != 1) fail("a character is a string of the length 1");
        return text[0];
    }

    const std::string& text;
};

// These conversions are templates, so that a candidate call which does not fit is discarded.
template <class To>
To as(auto value) {
    return static_cast<To>(value);
}

// Returns a string that lives forever, since C++ may keep a pointer to it, as under PyROOT.
const std::string& interned(const auto& text) { return *skirret_interned(text.data(), text.size()); }

AnyEnumerator any_enumerator(auto number) { return {long(number)}; }
AnyCharacter any_character(const auto& text) { return {text}; }

template <class T>
RVec<T> as_rvec(const std::vector<T>& items) {
    return items;
}

// Returns `function`, in an expression that depends on a template parameter.
template <class Function>
Function depending_on(const auto&, Function function) {
    return function;
}

// The type in which a result is held while it is sent. Numbers, strings and pointers are copied,
// since a reference to one may refer to a temporary.
template <class T, class Plain = std::remove_cvref_t<T>>
using HeldResult = std::conditional_t<Number<Plain> || Text<Plain> || std::is_pointer_v<Plain> ||
                                       std::is_rvalue_reference_v<T>,
                                   Plain, T>;

// Reads a view of a Python array's memory, which the code may write to.
template <class T>
RVec<T> view_of(Reader& reader) {
    reader.list();
    T* const items = reader.get<T*>();
    return RVec<T>(items, reader.get<std::size_t>());
}

// Reads a view of a copied array. It is const, since any change would be lost.
template <class T>
const RVec<T> constant_view_of(Reader& reader) {
    return view_of<T>(reader);
}

// Deletes the object whose address Python sends.
template <class T>
void destroy(void* exchange) {
    delete Reader(static_cast<Exchange*>(exchange)->arguments).get<T*>();
}

// Hands the writer's bytes to Python, which frees them.
inline void finish(Exchange& exchange, Writer& writer) {
    exchange.result_size = writer.size;
    exchange.result = std::exchange(writer.data, nullptr);
}

// Sends the item type, the address and the size of a list of numbers.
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

// Sends an object by its address. If it `is_owned`, Python destroys it in the end.
template <bool is_owned, class T>
void put_object(Writer& writer, T* object) {
    if constexpr (requires { object->write_link_to(writer, is_owned); }) {
        if (object && object->write_link_to(writer, is_owned)) return;
    }
    const void* address = object;
    const char* actual_type = typeid(T).name();
    if constexpr (std::is_polymorphic_v<T> && !is_owned) {
        if (object) {
            address = dynamic_cast<const void*>(object);
            actual_type = typeid(*object).name();
        }
    }
    void (*destructor)(void*) = nullptr;
    void (*numbers)(void*) = nullptr;
    if constexpr (is_owned) destructor = destroy<T>;
    if constexpr (HoldsNumbers<T>) numbers = describe_numbers<T>;
    writer.raw('o').list_of(typeid(T).name(), std::uintptr_t(object), actual_type,
                            std::uintptr_t(address), std::is_const_v<T>, std::uintptr_t(destructor),
                            std::uintptr_t(numbers));
}

// Sends what `make` returns: by value if Python has such a type, and else as an object.
template <class Make>
void put_result(Writer& writer, Make make) {
    using Result = decltype(make());
    using T = std::remove_cvref_t<Result>;
    using Pointee = std::remove_pointer_t<T>;
    if constexpr (std::is_void_v<T> || std::is_null_pointer_v<T>) {
        make();
        writer.raw('n');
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

// Marks a range whose items Python is to get as a list.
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

// Sends the result of a thunk: a list for `Items`, and else one value.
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

// Returns what a smart pointer points at, or else the object itself.
template <class T>
auto& target_of(T& object) {
    if constexpr (requires { object.operator->(); }) {
        return *object.operator->();
    } else {
        return object;
    }
}

// Implements Python's `bool(object)`.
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

// Implements Python's `object[key]`, with negative indices and bounds checks for sequences.
template <class T, class Key>
auto item_of(T& object, Key&& key) -> decltype(object[std::forward<Key>(key)]) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<Key>> && requires {
                      std::size(object);
                      std::begin(object) + 1;
                  }) {
        const long count = std::size(object);
        const long idx = key < 0 ? key + count : key;
        if (idx < 0 || idx >= count) throw OutOfBounds();
        return object[idx];
    } else {
        return object[std::forward<Key>(key)];
    }
}

// Gives a standard generator, or those that a variable holds, a sequence unique to this worker.
template <class T>
void reseed(T& variable) {
    if constexpr (requires {
                      variable.seed(variable());
                      variable.discard(1);
                  }) {
        variable.seed(mixed(variable(), skirret_worker_seed));
    } else if constexpr (requires { variable->seed((*variable)()); }) {
        if (variable) reseed(*variable);
    } else if constexpr (requires { std::begin(variable)->seed((*std::begin(variable))()); }) {
        for (auto& generator : variable) reseed(generator);
    }
}

// A standard generator that reseeds itself when it is first used on a worker.
template <class Engine>
struct SelfReseeding : Engine {
    SelfReseeding(auto&&... seeds) : Engine(seeds...) { reseed_on_worker(); }

    auto operator()() {
        reseed_on_worker();
        return Engine::operator()();
    }
    void seed(auto&&... seeds) {
        Engine::seed(seeds...);
        is_common_ = skirret_seed_is_common();
    }

  private:
    void reseed_on_worker() {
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
