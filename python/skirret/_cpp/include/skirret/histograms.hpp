// TH1 and its subclasses. Filling and lookups run here, and Python operates on whole histograms.
#pragma once

#include "linked.hpp"
#include "taxis.hpp"
#include "trandom.hpp"

// The base of all histograms, of one to three dimensions.
class TH1 : public skirret::detail::Linked {
    using Reader = skirret::detail::Reader;
    using Writer = skirret::detail::Writer;

  public:
    int GetDimension() const { return dimensions_; }
    TAxis* GetXaxis() const { return &axes_[0]; }
    TAxis* GetYaxis() const { return &axes_[1]; }
    TAxis* GetZaxis() const { return &axes_[2]; }
    int GetNbinsX() const { return axes_[0].GetNbins(); }
    int GetNbinsY() const { return axes_[1].GetNbins(); }
    int GetNbinsZ() const { return axes_[2].GetNbins(); }
    int GetNcells() const { return contents_.size(); }
    double GetBinLowEdge(int bin) const { return axes_[0].GetBinLowEdge(bin); }
    double GetBinCenter(int bin) const { return axes_[0].GetBinCenter(bin); }
    double GetBinWidth(int bin) const { return axes_[0].GetBinWidth(bin); }
    double GetEntries() const { return entries_; }

    // Returns the global bin number. As in ROOT, indices are clamped to the under- and overflow.
    int GetBin(int x, int y = 0, int z = 0) const {
        const int bins[] = {x, y, z};
        int cell = 0;
        for (int idx = dimensions_ - 1; idx >= 0; --idx) {
            const int count = axes_[idx].GetNbins() + 2;
            cell = cell * count + std::clamp(bins[idx], 0, count - 1);
        }
        return cell;
    }

    int FindBin(double x, double y = 0, double z = 0) const {
        return GetBin(axes_[0].FindBin(x), axes_[1].FindBin(y), axes_[2].FindBin(z));
    }
    int FindFixBin(double x, double y = 0, double z = 0) const {
        return GetBin(axes_[0].FindFixBin(x), axes_[1].FindFixBin(y), axes_[2].FindFixBin(z));
    }

    double GetBinContent(int cell) const { return contents_[nearest(cell)]; }
    double GetBinContent(int x, int y, int z = 0) const { return contents_[GetBin(x, y, z)]; }
    double GetBinError(int x, int y, int z = 0) const { return GetBinError(GetBin(x, y, z)); }
    double GetBinError(int cell) const {
        return std::sqrt(squares_.empty() ? std::fabs(GetBinContent(cell))
                                          : squares_[nearest(cell)]);
    }

    double Integral(const char* option = "") const {
        if (*option) return in_python("Integral", option).get<double>();
        return sum_over({axes_[0].GetFirst(), axes_[0].GetLast(), axes_[1].GetFirst(),
                         axes_[1].GetLast(), axes_[2].GetFirst(), axes_[2].GetLast()});
    }
    double Integral(int x0, int x1) const {
        return sum_over({x0, x1, 1, GetNbinsY(), 1, GetNbinsZ()});
    }
    double Integral(int x0, int x1, int y0, int y1) const {
        return sum_over({x0, x1, y0, y1, 1, GetNbinsZ()});
    }
    double Integral(int x0, int x1, const char* option) const {
        return in_python("Integral", x0, x1, option).get<double>();
    }
    double GetSumOfWeights() const { return Integral(1, GetNbinsX()); }
    double GetMean(int axis = 1) const { return in_python("GetMean", axis).get<double>(); }
    double GetStdDev(int axis = 1) const { return in_python("GetStdDev", axis).get<double>(); }
    double GetRMS(int axis = 1) const { return GetStdDev(axis); }
    double GetMaximum() const { return in_python("GetMaximum").get<double>(); }
    double GetMinimum() const { return in_python("GetMinimum").get<double>(); }
    int GetMaximumBin() const { return in_python("GetMaximumBin").get<int>(); }
    int GetMinimumBin() const { return in_python("GetMinimumBin").get<int>(); }

    // Interpolates linearly between the centres of the bins.
    double Interpolate(double x) const {
        if (dimensions_ != 1) skirret::detail::fail("Interpolate takes a value for each axis");
        const auto [left, share] = between_centres(axes_[0], x);
        return std::lerp(GetBinContent(left), GetBinContent(left + 1), share);
    }

    double Interpolate(double x, double y) const {
        if (dimensions_ != 2) skirret::detail::fail("Interpolate takes a value for each axis");
        if (!axes_[0].is_inside(axes_[0].FindFixBin(x)) ||
            !axes_[1].is_inside(axes_[1].FindFixBin(y)))
            return 0;
        const auto across = between_centres(axes_[0], x);
        const auto up = between_centres(axes_[1], y);
        const auto in_row = [&](int row) {
            return std::lerp(GetBinContent(across.first, row), GetBinContent(across.first + 1, row),
                             across.second);
        };
        return std::lerp(in_row(up.first), in_row(up.first + 1), up.second);
    }

    double GetRandom(TRandom* generator = nullptr) const {
        if (dimensions_ != 1) skirret::detail::fail("GetRandom takes histograms of one axis");
        const double total = GetSumOfWeights();
        if (total == 0) return 0;
        const double drawn = (generator ? generator : gRandom)->Rndm();
        double below = 0;
        for (int bin = 1; bin <= GetNbinsX(); below += contents_[bin++]) {
            if (contents_[bin] < 0) skirret::detail::fail("GetRandom takes no negative contents");
            const double low = below / total;
            const double high = (below + contents_[bin]) / total;
            if (drawn < high)
                return GetBinLowEdge(bin) + GetBinWidth(bin) * (drawn - low) / (high - low);
        }
        return axes_[0].GetXmax();
    }

    int Fill(double x, double weight = 1) { return fill<1>({x}, weight); }
    int Fill(const char* label, double weight) {
        edit("Fill", label, weight);
        return axes_[0].FindFixBin(label);
    }

    void AddBinContent(int cell, double weight = 1) { put(cell, GetBinContent(cell) + weight); }
    void SetBinContent(int x, int y, double content) { SetBinContent(GetBin(x, y), content); }
    void SetBinContent(int x, int y, int z, double content) {
        SetBinContent(GetBin(x, y, z), content);
    }
    void SetBinContent(int cell, double content) {
        put(cell, content);
        ++entries_;
        statistics_[0] = 0;
    }
    void SetBinError(int x, int y, double error) { SetBinError(GetBin(x, y), error); }
    void SetBinError(int x, int y, int z, double error) { SetBinError(GetBin(x, y, z), error); }
    void SetBinError(int cell, double error) {
        Sumw2();
        if (cell == nearest(cell)) squares_[cell] = error * error;
    }
    void SetEntries(double entries) {
        note_change();
        entries_ = entries;
    }

    void Sumw2(bool keeps = true) {
        note_change();
        if (!keeps) return squares_.clear();
        for (int cell = squares_.size(); cell < GetNcells(); ++cell) {
            squares_.push_back(entries_ > 0 ? std::fabs(contents_[cell]) : 0);
        }
    }

    void Reset() {
        note_change();
        entries_ = 0;
        for (auto* sums : {&contents_, &squares_, &statistics_})
            std::fill(sums->begin(), sums->end(), 0);
    }

    void Reset(const char* option) { edit("Reset", option); }
    void Scale(double factor = 1, const char* option = "") { edit("Scale", factor, option); }
    bool Add(const TH1* other, double factor = 1) { return edit("Add", *other, factor); }
    bool Add(const TH1* a, const TH1* b, double c1 = 1, double c2 = 1) {
        return edit("Add", *a, *b, c1, c2);
    }
    bool Multiply(const TH1* other) { return edit("Multiply", *other); }
    bool Multiply(const TH1* a, const TH1* b, double c1 = 1, double c2 = 1) {
        return edit("Multiply", *a, *b, c1, c2);
    }
    bool Divide(const TH1* other) { return edit("Divide", *other); }
    bool Divide(const TH1* a, const TH1* b, double c1 = 1, double c2 = 1, const char* option = "") {
        return edit("Divide", *a, *b, c1, c2, option);
    }
    TH1* Rebin(int count = 2) {
        edit("Rebin", count);
        return this;
    }

    // No directory owns a histogram here. Once one is detached, the next `Get` reads it afresh.
    void SetDirectory(const void* directory) {
        if (!directory) leave_directory();
    }
    static void AddDirectory(bool = true) {}

    void write_to(Writer& writer) const override {
        const std::vector<TAxis> axes(axes_, axes_ + dimensions_);
        write_state(writer, axes, contents_, squares_, entries_, statistics_, extremes_);
    }

    bool take_change() override {
        bool is_changed = std::exchange(link_.is_changed, false);
        for (TAxis& axis : axes_) is_changed |= axis.take_change();
        return is_changed;
    }

  protected:
    // `precision` is the last letter of its class, or P for a profile.
    explicit TH1(char precision) : precision_(precision) {}

    void read_state(Reader& reader) override {
        std::vector<TAxis> axes;
        reader.read(axes, contents_, squares_, entries_, statistics_, extremes_);
        dimensions_ = std::copy(axes.begin(), axes.end(), axes_) - axes_;
    }

    // Sets up the axes and the bins. Each axis is given as `bins, low, high` or as `bins, edges`.
    void lay_out() { contents_.assign(GetBin(INT_MAX, INT_MAX, INT_MAX) + 1, 0); }
    template <class... Rest>
    void lay_out(int bins, double low, double high, Rest... rest) {
        axes_[dimensions_++] = TAxis(bins, low, high);
        lay_out(rest...);
    }
    template <class T, class... Rest>
    void lay_out(int bins, T* edges, Rest... rest) {
        axes_[dimensions_++] = TAxis(bins, edges);
        lay_out(rest...);
    }

    template <int count>
    int fill(std::array<double, count> point, double weight) {
        if (count != dimensions_) skirret::detail::fail("Fill takes a value for each axis");
        int bins[3] = {};
        int num_inside = 0;
        for (int idx = 0; idx < count; ++idx) {
            if (axes_[idx].would_extend(point[idx])) edit("_extend", idx, point[idx]);
            num_inside += axes_[idx].is_inside(bins[idx] = axes_[idx].FindFixBin(point[idx]));
        }
        const int cell = GetBin(bins[0], bins[1], bins[2]);
        if (weight != 1) Sumw2();
        put(cell, contents_[cell] + rounded(weight));
        ++entries_;
        if (!squares_.empty()) squares_[cell] += weight * weight;
        if (num_inside < count) return -1;
        // The positions in `GetStats` of each axis's moments, and of the products of two axes.
        constexpr int moments[] = {2, 4, 7};
        constexpr int products[] = {6, 9, 10};
        statistics_[0] += weight;
        statistics_[1] += weight * weight;
        for (int first = 0; first < count; ++first) {
            const double term = weight * point[first];
            statistics_[moments[first]] += term;
            statistics_[moments[first] + 1] += term * point[first];
            for (int second = first + 1; second < count; ++second)
                statistics_[products[first + second - 1]] += term * point[second];
        }
        return cell;
    }

  private:
    int nearest(int cell) const { return std::clamp(cell, 0, GetNcells() - 1); }

    // Rounds a content to the class's precision. Integers are truncated, and saturate.
    double rounded(double content) const {
        if (precision_ == 'D' || precision_ == 'P') return content;
        if (precision_ == 'F') return float(content);
        const double most = precision_ == 'C'   ? INT8_MAX
                            : precision_ == 'S' ? INT16_MAX
                            : precision_ == 'I' ? INT32_MAX
                                                : double(INT64_MAX);
        return std::clamp(std::trunc(content), -most, most);
    }

    void note_change() {
        if (precision_ == 'P') skirret::detail::fail("C++ can only read a profile");
        link_.is_changed = true;
    }

    void put(int cell, double content) {
        note_change();
        if (cell == nearest(cell)) contents_[cell] = rounded(content);
    }

    // Sums from the first to the last bin of each axis. As in ROOT, if the last is before the
    // first, the sum runs to the overflow.
    double sum_over(std::array<int, 6> limits) const {
        for (int idx = 0; idx < dimensions_; ++idx) {
            int& first = limits[2 * idx];
            int& last = limits[2 * idx + 1];
            int overflow = axes_[idx].GetNbins() + 1;
            first = std::max(first, 0);
            last = last < first ? overflow : std::min(last, overflow);
        }
        double total = 0;
        for (int x = limits[0]; x <= limits[1]; ++x) {
            for (int y = limits[2]; y <= limits[3]; ++y) {
                for (int z = limits[4]; z <= limits[5]; ++z) total += GetBinContent(x, y, z);
            }
        }
        return total;
    }

    // Returns the last bin whose centre is not above `x`, and the fraction of the way to the next.
    static std::pair<int, double> between_centres(const TAxis& axis, double x) {
        x = std::clamp(x, axis.GetBinCenter(1), axis.GetBinCenter(axis.GetNbins()));
        const int bin = axis.FindFixBin(x);
        const int left = x < axis.GetBinCenter(bin) ? bin - 1 : bin;
        return {left, (x - axis.GetBinCenter(left)) /
                          (axis.GetBinCenter(left + 1) - axis.GetBinCenter(left))};
    }

    // Calls a method that only reads on a copy in Python.
    template <class... Arguments>
    skirret::detail::Reply in_python(const char* method, const Arguments&... arguments) const {
        return skirret::detail::ask("read_histogram", *this, method, arguments...);
    }

    // Calls a method that modifies on a copy in Python, and takes over the result.
    template <class... Arguments>
    bool edit(const char* method, const Arguments&... arguments) {
        note_change();
        auto reply = skirret::detail::ask("edit_histogram", *this, method, arguments...);
        reply.list();
        reply.template get<std::string>();
        restore(reply);
        return link_.is_changed = true;
    }

    int dimensions_ = 0;
    char precision_;
    mutable TAxis axes_[3];
    std::vector<double> contents_ = {0};
    // Empty without Sumw2.
    std::vector<double> squares_;
    // The stored minimum and maximum, or NaN.
    std::vector<double> extremes_ = {NAN, NAN};
    double entries_ = 0;
    // The sums of weights and moments, in the order of ROOT's `GetStats`.
    std::vector<double> statistics_ = std::vector<double>(13);
};

// The base of two-dimensional histograms.
class TH2 : public TH1 {
  public:
    int Fill(double x, double y, double weight = 1) { return fill<2>({x, y}, weight); }

  protected:
    using TH1::TH1;
};

// The base of three-dimensional histograms.
class TH3 : public TH1 {
  public:
    int Fill(double x, double y, double z, double weight = 1) { return fill<3>({x, y, z}, weight); }

  protected:
    using TH1::TH1;
};

// Defines a concrete histogram class. `precision` is its bin type's letter, or P for a profile.
#define SKIRRET_HISTOGRAM(Name, Base, precision)                                                   \
    class Name : public Base {                                                                     \
      public:                                                                                      \
        Name() : Base(precision) {}                                                                \
        template <class... Numbers>                                                                \
        Name(const char* name, const char* title, Numbers... numbers) : Name() {                   \
            static_assert(precision != 'P' || !sizeof...(Numbers), "C++ can only read a profile"); \
            SetName(name);                                                                         \
            SetTitle(title);                                                                       \
            lay_out(numbers...);                                                                   \
        }                                                                                          \
        const char* ClassName() const override { return #Name; }                                   \
        TObject* Clone(const char* name = "") const override { return cloned(*this, name); }       \
                                                                                                   \
      protected:                                                                                   \
        explicit Name(char own_precision) : Base(own_precision) {}                                 \
    };
// Calls `EACH` with the name, the base and the precision of each class.
#define SKIRRET_OF_AXES(EACH, Base)                                                    \
    EACH(Base##C, Base, 'C') EACH(Base##S, Base, 'S') EACH(Base##I, Base, 'I')         \
    EACH(Base##L, Base, 'L') EACH(Base##F, Base, 'F') EACH(Base##D, Base, 'D')
#define SKIRRET_CLASSES(EACH)                                                          \
    SKIRRET_OF_AXES(EACH, TH1) SKIRRET_OF_AXES(EACH, TH2) SKIRRET_OF_AXES(EACH, TH3)   \
    EACH(TProfile, TH1D, 'P') EACH(TProfile2D, TH2D, 'P') EACH(TProfile3D, TH3D, 'P')
SKIRRET_CLASSES(SKIRRET_HISTOGRAM)

namespace skirret::detail {

inline Linked* blank_histogram(const std::string& class_name) {
#define SKIRRET_MAKE(Name, Base, precision) \
    if (class_name == #Name) return new Name;
    SKIRRET_CLASSES(SKIRRET_MAKE)
#undef SKIRRET_MAKE
    fail("C++ has no such class of histograms");
}

}  // namespace skirret::detail

#undef SKIRRET_CLASSES
#undef SKIRRET_OF_AXES
#undef SKIRRET_HISTOGRAM
