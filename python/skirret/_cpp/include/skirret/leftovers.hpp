// The small part of some other classes that users' headers tend to need.
#pragma once

#include "columns.hpp"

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

template <>
struct skirret::detail::Column<TString> : skirret::detail::ListColumn<TString> {
    static constexpr Form form{0, "text"};
};

// As in ROOT, the text lasts only for some further calls.
template <class... Values>
const char* Form(const char* format, Values... values) {
    static thread_local TString texts[64];
    static thread_local unsigned count = 0;
    return texts[count++ % 64] = TString::Format(format, values...);
}

// Points to interpolate between.
class TGraph {
  public:
    TGraph() = default;
    template <class T>
    TGraph(int count, const T* xs, const T* ys) {
        for (int idx = 0; idx < count; ++idx) points_.emplace_back(xs[idx], ys[idx]);
        std::stable_sort(points_.begin(), points_.end(),
                         [](auto a, auto b) { return a.first < b.first; });
    }

    int GetN() const { return points_.size(); }

    // Along the line through the neighbours, or through the last two on that side.
    double Eval(double x) const {
        if (GetN() < 2) return points_.empty() ? 0 : points_[0].second;
        const auto is_left = [&](auto point) { return point.first < x; };
        const auto right = std::partition_point(points_.begin() + 1, points_.end() - 1, is_left);
        const auto [x0, y0] = right[-1];
        const auto [x1, y1] = right[0];
        return x0 == x1 ? y0 : y1 + (x - x1) * (y0 - y1) / (x0 - x1);
    }

  private:
    std::vector<std::pair<double, double>> points_;
};

namespace ROOT::RDF {

// Functions that add steps to a frame compile, so that the rest of their header can be used. None
// can be called, since C++ is never given a frame.
class RNode {
    RNode();
    using Names = std::vector<std::string>;

  public:
    template <class Code>
    RNode Define(const std::string&, const Code&, const Names& = {}) const {
        return *this;
    }

    template <class Code>
    RNode Redefine(const std::string&, const Code&, const Names& = {}) const {
        return *this;
    }

    template <class Code>
    RNode Filter(const Code&, const std::string& = "") const {
        return *this;
    }

    template <class Code>
    RNode Filter(const Code&, std::initializer_list<std::string>, const std::string& = "") const {
        return *this;
    }
};

}  // namespace ROOT::RDF
