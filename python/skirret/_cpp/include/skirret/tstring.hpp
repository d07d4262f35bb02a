// The part of TString that users' code tends to need, and Form.
#pragma once

#include "columns.hpp"

// ROOT's string, as a `std::string` with ROOT's method names.
class TString : public std::string {
  public:
    using std::string::string;
    TString(std::string text = "") : std::string(std::move(text)) {}

    operator const char*() const { return c_str(); }
    const char* Data() const { return c_str(); }
    int Length() const { return size(); }
    bool Contains(const std::string& part) const { return find(part) != npos; }
    bool BeginsWith(const std::string& part) const { return rfind(part, 0) == 0; }

    bool EndsWith(const std::string& part) const { return ends_with(part); }
    bool EqualTo(const std::string& other) const { return compare(other) == 0; }
    int CompareTo(const std::string& other) const { return std::clamp(compare(other), -1, 1); }
    bool IsNull() const { return empty(); }
    int Index(const std::string& part, int start = 0) const { return find(part, start); }
    int First(char character) const { return find(character); }
    int Last(char character) const { return rfind(character); }
    int CountChar(char character) const { return std::count(begin(), end(), character); }
    TString& ReplaceAll(const std::string& part, const std::string& other) {
        for (auto at = find(part); at != npos && !part.empty(); at = find(part, at + other.size())) {
            replace(at, part.size(), other);
        }
        return *this;
    }

    int Atoi() const { return std::atoi(without_blanks().c_str()); }
    double Atof() const {
        auto text = without_blanks();
        if (const auto comma = text.find(','); comma != npos) text[comma] = '.';
        return std::atof(text.c_str());
    }

    template <class... Values>
    static TString Format(const char* format, Values... values) {
        std::string text(std::snprintf(nullptr, 0, format, values...), 0);
        std::snprintf(text.data(), text.size() + 1, format, values...);
        return text;
    }

  private:
    std::string without_blanks() const {
        std::string text = *this;
        std::erase(text, ' ');
        return text;
    }
};

// A column of TStrings, which the core sees as text.
template <>
struct skirret::detail::Column<TString> : skirret::detail::ListColumn<TString> {
    static constexpr Form form{0, "text"};
};

namespace skirret::detail::scratch {

inline thread_local TString formatted[64];
inline thread_local unsigned num_formatted = 0;

}  // namespace skirret::detail::scratch

// Formats as `printf` does. As in ROOT, the text is in a ring buffer, and is soon overwritten.
template <class... Values>
const char* Form(const char* format, Values... values) {
    using namespace skirret::detail::scratch;
    return formatted[num_formatted++ % 64] = TString::Format(format, values...);
}
