// RVec: a list that can view a batch's memory until it grows, and allocates nothing while short.
#pragma once

#include "basics.hpp"

namespace ROOT::VecOps {

// ROOT's vector for collections. Its items are inline, on the heap, or a view of others' memory.
template <class T>
class RVec {
    template <class Iterator>
    using IfIterator = decltype(*std::declval<Iterator&>());

  public:
    using value_type = T;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using reference = T&;
    using const_reference = const T&;
    using pointer = T*;
    using const_pointer = const T*;
    using iterator = T*;
    using const_iterator = const T*;
    using reverse_iterator = std::reverse_iterator<T*>;
    using const_reverse_iterator = std::reverse_iterator<const T*>;

    RVec() {}
    explicit RVec(size_type count) : RVec() { resize(count); }
    RVec(size_type count, const T& value) : RVec() { resize(count, value); }
    template <class Iterator, class = IfIterator<Iterator>>
    RVec(Iterator first, Iterator last) : RVec() {
        append(first, last);
    }
    RVec(std::initializer_list<T> items) : RVec(items.begin(), items.end()) {}
    RVec(const std::vector<T>& items) : RVec(items.begin(), items.end()) {}
    RVec(const RVec& other) : RVec(other.begin(), other.end()) {}
    RVec(RVec&& other) noexcept { take_over(other); }

    // Makes a view of memory that the list does not own.
    template <class U, class = std::enable_if_t<std::is_same_v<U, T>>>
    RVec(U* items, size_type count) : items_(items), size_(count), capacity_(0) {}

    // Returns a list whose item `idx` is `make(idx)`.
    template <class Make>
    static RVec generate(size_type count, Make make) {
        RVec result;
        result.reserve(count);
        T* const items = result.items_;
        for (size_type idx = 0; idx < count; ++idx) new (items + idx) T(make(idx));
        result.size_ = count;
        return result;
    }

    ~RVec() { release(); }

    RVec& operator=(const RVec& other) { return *this = RVec(other); }
    RVec& operator=(std::initializer_list<T> items) { return *this = RVec(items); }
    RVec& operator=(RVec&& other) noexcept {
        if (this != &other) {
            release();
            items_ = inline_items();
            size_ = 0;
            capacity_ = kInlineItems;
            take_over(other);
        }
        return *this;
    }

    template <class U, class = std::enable_if_t<std::is_convertible_v<T, U>>>
    operator RVec<U>() const {
        return RVec<U>(begin(), end());
    }

    size_type size() const { return size_; }
    size_type capacity() const { return is_view() ? size_ : capacity_; }
    bool empty() const { return size_ == 0; }

#define SKIRRET_ACCESSORS(CONST)                                                                \
    CONST T* data() CONST { return items_; }                                                    \
    CONST T* begin() CONST { return items_; }                                                   \
    CONST T* end() CONST { return items_ + size_; }                                             \
    auto rbegin() CONST { return std::make_reverse_iterator(end()); }                           \
    auto rend() CONST { return std::make_reverse_iterator(begin()); }                           \
    CONST T& front() CONST { return at(0); }                                                    \
    CONST T& back() CONST { return at(size_ - 1); }                                             \
    CONST T& operator[](size_type idx) CONST {                                                  \
        return idx < size_ ? items_[idx] : skirret::detail::out_of_bounds_item<T>();            \
    }                                                                                           \
    CONST T& at(size_type idx) CONST {                                                          \
        if (idx >= size_) skirret::detail::fail<std::out_of_range>("an index is out of range"); \
        return items_[idx];                                                                     \
    }
    SKIRRET_ACCESSORS()
    SKIRRET_ACCESSORS(const)
#undef SKIRRET_ACCESSORS

    const T* cbegin() const { return begin(); }
    const T* cend() const { return end(); }
    auto crbegin() const { return rbegin(); }
    auto crend() const { return rend(); }
    T at(size_type idx, T fallback) const { return idx < size_ ? items_[idx] : fallback; }

    template <class M>
    RVec operator[](const RVec<M>& mask) const {
        RVec kept;
        kept.reserve(skirret::detail::common_size(*this, mask));
        size_type count = 0;
        for (size_type idx = 0; idx < size_; ++idx) {
            if constexpr (std::is_arithmetic_v<T>) {
                // A cut is hard to predict, so every item is stored without a branch. One that
                // fails is overwritten by the next, and there is room for all.
                kept.items_[count] = items_[idx];
                count += bool(mask.data()[idx]);
            } else if (mask.data()[idx]) {
                new (kept.items_ + count++) T(items_[idx]);
            }
        }
        kept.size_ = count;
        return kept;
    }

    void reserve(size_type count) {
        if (count > capacity_) grow(count);
    }

    void shrink_to_fit() {}

    template <class... Arguments>
    T& emplace_back(Arguments&&... arguments) {
        if (size_ >= capacity_) {
            // The arguments may refer to items, which growing moves.
            T item(std::forward<Arguments>(arguments)...);
            grow(size_ + 1);
            new (end()) T(std::move(item));
        } else {
            new (end()) T(std::forward<Arguments>(arguments)...);
        }
        return items_[size_++];
    }

    void push_back(const T& item) { emplace_back(item); }
    void push_back(T&& item) { emplace_back(std::move(item)); }

    template <class Iterator, class = IfIterator<Iterator>>
    void append(Iterator first, Iterator last) {
        const size_type count = std::distance(first, last);
        reserve(size_ + count);
        for (T* place = end(); first != last; ++first) new (place++) T(*first);
        size_ += count;
    }

    void pop_back() { truncate(&back() - begin()); }
    void clear() { truncate(0); }

    void resize(size_type count) {
        truncate(std::min(count, size_));
        for (reserve(count); size_ < count; ++size_) new (end()) T();
    }

    void resize(size_type count, T value) {
        truncate(std::min(count, size_));
        for (reserve(count); size_ < count; ++size_) new (end()) T(value);
    }

    void assign(size_type count, const T& value) { *this = RVec(count, value); }
    void assign(std::initializer_list<T> items) { *this = items; }
    template <class Iterator, class = IfIterator<Iterator>>
    void assign(Iterator first, Iterator last) {
        *this = RVec(first, last);
    }

    T* insert(const T* place, T item) { return splice(place, RVec(1, item)); }
    T* insert(const T* place, size_type count, T item) { return splice(place, RVec(count, item)); }
    T* insert(const T* place, std::initializer_list<T> items) { return splice(place, items); }
    template <class Iterator, class = IfIterator<Iterator>>
    T* insert(const T* place, Iterator first, Iterator last) {
        return splice(place, RVec(first, last));
    }

    T* erase(const T* place) { return erase(place, place + 1); }
    T* erase(const T* first, const T* last) {
        T* const gap = position(first);
        if (first != last) truncate(std::move(position(last), end(), gap) - begin());
        return gap;
    }

    void swap(RVec& other) { std::swap(*this, other); }

  private:
    static constexpr size_type kInlineItems = sizeof(T) <= 8 ? 16 : sizeof(T) <= 64 ? 8 : 1;

    T* inline_items() { return reinterpret_cast<T*>(storage_); }
    bool is_view() const { return capacity_ == 0; }
    bool is_on_heap() const { return capacity_ > kInlineItems; }

    T* position(const T* place) {
        if (place < begin() || place > end()) throw skirret::detail::OutOfBounds();
        return begin() + (place - begin());
    }

    void truncate(size_type count) {
        if (!is_view()) {
            for (size_type idx = count; idx < size_; ++idx) items_[idx].~T();
        }
        size_ = count;
    }

    void release() {
        truncate(0);
        if (is_on_heap()) std::allocator<T>().deallocate(items_, capacity_);
    }

    void move_items_to(T* places) {
        for (size_type idx = 0; idx < size_; ++idx) {
            if constexpr (std::is_trivially_copyable_v<T>) {
                std::memcpy(static_cast<void*>(places + idx), items_ + idx, sizeof(T));
            } else {
                new (places + idx) T(std::move(items_[idx]));
            }
        }
    }

    [[gnu::noinline]] void grow(size_type least) {
        const size_type count = size_;
        const size_type capacity = std::max({least, 2 * count, kInlineItems});
        T* const items =
            capacity > kInlineItems ? std::allocator<T>().allocate(capacity) : inline_items();
        move_items_to(items);
        release();
        items_ = items;
        size_ = count;
        capacity_ = capacity;
    }

    // Moves from `other`. A view is copied, since its new owner may outlive the batch.
    void take_over(RVec& other) {
        if (other.is_on_heap()) {
            items_ = std::exchange(other.items_, other.inline_items());
            size_ = std::exchange(other.size_, 0);
            capacity_ = std::exchange(other.capacity_, kInlineItems);
        } else {
            reserve(other.size_);
            other.move_items_to(items_);
            size_ = other.size_;
            other.clear();
        }
    }

    T* splice(const T* place, RVec items) {
        const size_type idx = position(place) - begin();
        const size_type old_size = size_;
        append(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
        std::rotate(begin() + idx, begin() + old_size, end());
        return begin() + idx;
    }

    T* items_ = inline_items();
    size_type size_ = 0;
    size_type capacity_ = kInlineItems;
    alignas(T) char storage_[kInlineItems * sizeof(T)];
};

}  // namespace ROOT::VecOps

namespace ROOT {

using VecOps::RVec;
using RVecB = RVec<bool>;
using RVecC = RVec<char>;
using RVecD = RVec<double>;
using RVecF = RVec<float>;
using RVecI = RVec<int>;
using RVecL = RVec<long>;
using RVecLL = RVec<long long>;
using RVecU = RVec<unsigned>;
using RVecUL = RVec<unsigned long>;
using RVecULL = RVec<unsigned long long>;

}  // namespace ROOT
