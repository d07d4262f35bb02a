// Encodes the messages between Python and C++. `messages.py` is the other side, and has the format.
#pragma once

#include <typeinfo>

#include "elementwise.hpp"

namespace skirret::detail {

template <class T>
concept Text = std::is_base_of_v<std::string, T> || std::is_same_v<T, std::string_view>;

// Encodes values into a buffer from `malloc`.
class Writer {
  public:
    template <class... T>
    Writer& raw(T... values) {
        (append(&values, sizeof values), ...);
        return *this;
    }

    // Starts a list of the next `count` values.
    Writer& list(std::size_t count) { return raw('l', count); }

    template <class... T>
    Writer& list_of(const T&... values) {
        list(sizeof...(values));
        (put(values), ...);
        return *this;
    }

    template <class T>
    Writer& put(const T& value) {
        if constexpr (std::is_same_v<T, bool>) {
            raw('b', value);
        } else if constexpr (std::is_floating_point_v<T>) {
            raw('d', double(value));
        } else if constexpr (std::is_integral_v<T>) {
            raw(std::is_signed_v<T> ? 'i' : 'u', std::uint64_t(value));
        } else if constexpr (Text<T>) {
            raw('s', value.size()).append(value.data(), value.size());
        } else if constexpr (std::is_convertible_v<T, const char*>) {
            const char* const text = value;
            put(std::string_view(text ? text : ""));
        } else if constexpr (requires { value.write_to(*this); }) {
            value.write_to(*this);
        } else if constexpr (std::is_same_v<T, std::vector<double>>) {
            raw('a', value.size()).append(value.data(), value.size() * sizeof(double));
        } else {
            list(std::size(value));
            for (const auto& item : value) put(item);
        }
        return *this;
    }

    void append(const void* start, std::size_t count) {
        if (size + count > capacity_) {
            data = static_cast<char*>(std::realloc(data, capacity_ = 2 * (size + count)));
            if (!data) throw std::bad_alloc();
        }
        if (count) std::memcpy(data + std::exchange(size, size + count), start, count);
    }

    Writer() = default;
    Writer(Writer&& other) : data(std::exchange(other.data, nullptr)), size(other.size) {}
    ~Writer() { std::free(data); }

    char* data = nullptr;
    std::size_t size = 0;

  private:
    std::size_t capacity_ = 0;
};

// Decodes values in order. The caller must know their types.
class Reader {
  public:
    explicit Reader(const char* start) : next_(start) {}

    template <class T>
    T raw() {
        T value;
        std::memcpy(&value, std::exchange(next_, next_ + sizeof value), sizeof value);
        return value;
    }

    // Skips a `None` if that is next, and returns whether it was.
    bool skip_none() { return *next_ == 'n' && ++next_; }
    // Reads the header of a list, and returns its length.
    std::size_t list() {
        raw<char>();
        return raw<std::size_t>();
    }

    template <class... T>
    void read(T&... values) {
        ((values = get<T>()), ...);
    }

    template <class T>
    T get() {
        if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
            switch (raw<char>()) {
                case 'b':
                    return T(raw<bool>());
                case 'd':
                    return T(raw<double>());
                case 'u':
                    return T(raw<std::uint64_t>());
                default:
                    return T(raw<std::int64_t>());
            }
        } else if constexpr (std::is_pointer_v<T>) {
            return reinterpret_cast<T>(get<std::uintptr_t>());
        } else if constexpr (Text<T>) {
            const std::size_t count = list();
            return T(std::exchange(next_, next_ + count), count);
        } else if constexpr (requires { T::read_from(*this); }) {
            return T::read_from(*this);
        } else if (*next_ == 'p') {
            // The value is the address of a C++ object that Python holds.
            if constexpr (std::is_copy_constructible_v<T>) return *get<T*>();
            fail("the object cannot be copied into a list");
        } else if constexpr (requires { typename T::first_type; }) {
            list();
            return T{get<std::remove_const_t<typename T::first_type>>(),
                     get<typename T::second_type>()};
        } else if constexpr (requires(T items) { items.insert(items.end(), *items.begin()); }) {
            return items<T>();
        } else {
            fail("the value is no object");
        }
    }

  private:
    template <class List>
    List items() {
        using Item = typename List::value_type;
        const bool are_doubles = *next_ == 'a';
        List items;
        for (std::size_t count = list(); count > 0; --count) {
            if constexpr (std::is_arithmetic_v<Item> && requires { items.push_back(Item()); }) {
                items.push_back(are_doubles ? Item(raw<double>()) : get<Item>());
            } else {
                items.insert(items.end(), get<Item>());
            }
        }
        return items;
    }

    const char* next_;
};

// Python's reply to a request.
class Reply : Writer, public Reader {
  public:
    explicit Reply(Writer bytes) : Writer(std::move(bytes)), Reader(data) {}
    using Reader::list;
};

// Calls the function of this name in `requests.py`. Throws if that raises.
template <class... Arguments>
Reply ask(const char* name, const Arguments&... arguments) {
    Writer request;
    Writer reply;
    request.list_of(name, arguments...);
    const auto receive = [](void* reply, const char* bytes, std::size_t size) {
        static_cast<Writer*>(reply)->append(bytes, size);
    };
    skirret_ask(request.data, request.size, &reply, receive);
    if (reply.size == 0) fail("Python has ended");
    if (*reply.data == 'x') throw std::runtime_error(Reader(reply.data + 1).get<std::string>());
    return Reply(std::move(reply));
}

// A reference-counted handle that keeps a Python object, such as a frame, alive.
class Handle {
  public:
    static Handle read_from(Reader& reader) { return Handle(reader.get<std::size_t>()); }
    void write_to(Writer& writer) const { writer.raw('h', shared_->number); }

    Handle(const Handle& other) : shared_(other.shared_) {
        __atomic_add_fetch(&shared_->count, 1, __ATOMIC_RELAXED);
    }
    Handle& operator=(Handle other) {
        std::swap(shared_, other.shared_);
        return *this;
    }

    ~Handle() {
        if (__atomic_sub_fetch(&shared_->count, 1, __ATOMIC_ACQ_REL) > 0) return;
        Writer request;
        request.list_of("release", shared_->number);
        skirret_ask(request.data, request.size, nullptr, [](void*, const char*, std::size_t) {});
        delete shared_;
    }

  private:
    // The Python object's number, and the count of the handles that share it.
    struct Shared {
        std::size_t number;
        std::size_t count;
    };

    explicit Handle(std::size_t number) : shared_(new Shared{number, 1}) {}

    Shared* shared_;
};

}  // namespace skirret::detail
