// Histograms. What is done for each entry is here, and Python does the arithmetic of whole ones.
//
// A histogram that Python holds too is *linked*: `histograms.py` keeps the two the same.
#pragma once

#include "taxis.hpp"
#include "tobject.hpp"
#include "trandom.hpp"

class TH1;

namespace skirret::detail {

// By the numbers of their links. One that has been deleted is null.
inline std::vector<TH1*> linked_histograms;

}  // namespace skirret::detail

class TH1 : public TNamed {
    using Reader = skirret::detail::Reader;
    using Writer = skirret::detail::Writer;

  public:
    ~TH1() override {
        if (link_.number >= 0) skirret::detail::linked_histograms[link_.number] = nullptr;
    }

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

    // The number of a cell. As in ROOT, a bin beyond a flow is that flow.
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

    // Linearly between the centres of the bins.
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
        const auto across = between_centres(axes_[0], x), up = between_centres(axes_[1], y);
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
            const double low = below / total, high = (below + contents_[bin]) / total;
            if (drawn < high)
                return GetBinLowEdge(bin) + GetBinWidth(bin) * (drawn - low) / (high - low);
        }
        return axes_[0].GetXmax();
    }

    int Fill(double x, double weight = 1) { return fill<1>({x}, weight); }

    void AddBinContent(int cell, double weight = 1) { put(cell, GetBinContent(cell) + weight); }
    void SetBinContent(int x, int y, double content) { SetBinContent(GetBin(x, y), content); }
    void SetBinContent(int x, int y, int z, double content) {
        SetBinContent(GetBin(x, y, z), content);
    }
    void SetBinContent(int cell, double content) {
        put(cell, content), ++entries_, statistics_[0] = 0;
    }
    void SetBinError(int x, int y, double error) { SetBinError(GetBin(x, y), error); }
    void SetBinError(int x, int y, int z, double error) { SetBinError(GetBin(x, y, z), error); }
    void SetBinError(int cell, double error) {
        Sumw2();
        if (cell == nearest(cell)) squares_[cell] = error * error;
    }
    void SetEntries(double entries) { note_change(), entries_ = entries; }

    void Sumw2(bool keeps = true) {
        note_change();
        if (!keeps) return squares_.clear();
        for (int cell = squares_.size(); cell < GetNcells(); ++cell) {
            squares_.push_back(entries_ > 0 ? std::fabs(contents_[cell]) : 0);
        }
    }

    void Reset() {
        note_change(), entries_ = 0;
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
    TH1* Rebin(int count = 2) { return edit("Rebin", count), this; }

    // No directory deletes a histogram here. One that leaves its file is read afresh by the next
    // Get.
    void SetDirectory(const void* directory) {
        if (!directory) leave_directory();
    }
    static void AddDirectory(bool = true) {}

    // A histogram crosses as the list that `histograms.py` calls its state.
    void write_to(Writer& writer) const {
        const std::vector<TAxis> axes(axes_, axes_ + dimensions_);
        writer.raw('t').list_of(name_, title_, axes, contents_, squares_, entries_, statistics_,
                                is_profile_, extremes_);
    }

    void restore(Reader& reader) {
        std::vector<TAxis> axes;
        reader.list(), reader.read(name_, title_, axes, contents_, squares_, entries_, statistics_,
                                   is_profile_, extremes_);
        dimensions_ = std::copy(axes.begin(), axes.end(), axes_) - axes_;
        for (double& content : contents_) content = rounded(content);
    }

    bool write_link_to(Writer& writer, bool is_owned) const override {
        if (link_.number < 0 && !is_owned) link(skirret::detail::ask("new_link").get<long>());
        writer.raw('k').list_of(link_.number, *this);
        if (is_owned) delete this;
        return true;
    }

    void link(long number) const {
        auto& linked = skirret::detail::linked_histograms;
        linked.resize(std::max<std::size_t>(linked.size(), number + 1));
        linked[link_.number = number] = const_cast<TH1*>(this);
    }

    bool take_change() { return std::exchange(link_.is_changed, false); }

  protected:
    explicit TH1(bool holds_floats = false) : holds_floats_(holds_floats) {}

    // For each axis `bins, low, high`, or `bins, edges`.
    void lay_out() { contents_.assign(GetBin(INT_MAX, INT_MAX, INT_MAX) + 1, 0); }
    template <class... Rest>
    void lay_out(int bins, double low, double high, Rest... rest) {
        axes_[dimensions_++] = TAxis(bins, low, high), lay_out(rest...);
    }
    template <class T, class... Rest>
    void lay_out(int bins, T* edges, Rest... rest) {
        axes_[dimensions_++] = TAxis(bins, edges), lay_out(rest...);
    }

    template <int count>
    int fill(std::array<double, count> point, double weight) {
        if (count != dimensions_) skirret::detail::fail("Fill takes a value for each axis");
        int bins[3] = {}, num_inside = 0;
        for (int idx = 0; idx < count; ++idx) {
            num_inside += axes_[idx].is_inside(bins[idx] = axes_[idx].FindBin(point[idx]));
        }
        const int cell = GetBin(bins[0], bins[1], bins[2]);
        if (weight != 1) Sumw2();
        put(cell, contents_[cell] + rounded(weight)), ++entries_;
        if (!squares_.empty()) squares_[cell] += weight * weight;
        if (num_inside < count) return -1;
        double* sum = statistics_.data();
        *sum++ += weight, *sum++ += weight * weight;
        for (const double x : point) *sum++ += weight * x, *sum++ += weight * x * x;
        for (int first = 0; first < count; ++first) {
            for (int second = first + 1; second < count; ++second)
                *sum++ += weight * point[first] * point[second];
        }
        return cell;
    }

  private:
    // A copy has no link, and a linked histogram keeps its own when it is assigned to.
    struct Link {
        Link() = default;
        Link(const Link&) {}
        void operator=(const Link&) { is_changed = true; }
        long number = -1;
        bool is_changed = false;
    };

    int nearest(int cell) const { return std::clamp(cell, 0, GetNcells() - 1); }
    double rounded(double content) const { return holds_floats_ ? float(content) : content; }

    void note_change() {
        if (is_profile_) skirret::detail::fail("C++ can only read a profile");
        link_.is_changed = true;
    }

    void put(int cell, double content) {
        note_change();
        if (cell == nearest(cell)) contents_[cell] = rounded(content);
    }

    // The first and the last bin of each axis. As in ROOT, a last before the first is the overflow.
    double sum_over(std::array<int, 6> limits) const {
        for (int idx = 0; idx < dimensions_; ++idx) {
            int &first = limits[2 * idx], &last = limits[2 * idx + 1],
                overflow = axes_[idx].GetNbins() + 1;
            first = std::max(first, 0), last = last < first ? overflow : std::min(last, overflow);
        }
        double total = 0;
        for (int x = limits[0]; x <= limits[1]; ++x) {
            for (int y = limits[2]; y <= limits[3]; ++y) {
                for (int z = limits[4]; z <= limits[5]; ++z) total += GetBinContent(x, y, z);
            }
        }
        return total;
    }

    // The bin whose centre is next below `x`, and how far `x` is on the way to the following one.
    static std::pair<int, double> between_centres(const TAxis& axis, double x) {
        x = std::clamp(x, axis.GetBinCenter(1), axis.GetBinCenter(axis.GetNbins()));
        const int own = axis.FindFixBin(x), left = x < axis.GetBinCenter(own) ? own - 1 : own;
        return {left, (x - axis.GetBinCenter(left)) /
                          (axis.GetBinCenter(left + 1) - axis.GetBinCenter(left))};
    }

    template <class... Arguments>
    skirret::detail::Reply in_python(const char* method, const Arguments&... arguments) const {
        return skirret::detail::ask("read_histogram", *this, method, arguments...);
    }

    template <class... Arguments>
    bool edit(const char* method, const Arguments&... arguments) {
        note_change();
        auto reply = skirret::detail::ask("edit_histogram", *this, method, arguments...);
        return restore(reply), true;
    }

    int dimensions_ = 0;
    bool holds_floats_, is_profile_ = false;
    mutable TAxis axes_[3];
    // The squares are empty unless they are kept. The extremes are any that a file has stored.
    std::vector<double> contents_ = {0}, squares_, extremes_ = {NAN, NAN};
    double entries_ = 0;
    // The sums of the weights and of their squares, the moments, and the cross moments.
    std::vector<double> statistics_ = std::vector<double>(11);
    mutable Link link_;
};

class TH2 : public TH1 {
  public:
    int Fill(double x, double y, double weight = 1) { return fill<2>({x, y}, weight); }

  protected:
    using TH1::TH1;
};

class TH3 : public TH1 {
  public:
    int Fill(double x, double y, double z, double weight = 1) { return fill<3>({x, y, z}, weight); }

  protected:
    using TH1::TH1;
};

#define SKIRRET_HISTOGRAM(Name, Base, holds_floats)                                          \
    class Name : public Base {                                                               \
      public:                                                                                \
        Name() : Base(holds_floats) {}                                                       \
        template <class... Numbers>                                                          \
        Name(const char* name, const char* title, Numbers... numbers) : Name() {             \
            SetName(name), SetTitle(title), lay_out(numbers...);                             \
        }                                                                                    \
        TObject* Clone(const char* name = "") const override { return cloned(*this, name); } \
    };
SKIRRET_HISTOGRAM(TH1F, TH1, true)
SKIRRET_HISTOGRAM(TH1D, TH1, false)
SKIRRET_HISTOGRAM(TH2F, TH2, true)
SKIRRET_HISTOGRAM(TH2D, TH2, false)
SKIRRET_HISTOGRAM(TH3F, TH3, true)
SKIRRET_HISTOGRAM(TH3D, TH3, false)
#undef SKIRRET_HISTOGRAM

namespace skirret::detail {

// From the name of its class, and its state.
inline TH1* new_histogram(const std::string& name, Reader& reader) {
    TH1* const histogram = name == "TH1F"   ? new TH1F
                           : name == "TH2F" ? new TH2F
                           : name == "TH3F" ? new TH3F
                           : name == "TH2D" ? new TH2D
                           : name == "TH3D" ? new TH3D
                                            : static_cast<TH1*>(new TH1D);
    histogram->restore(reader);
    return histogram;
}

// One of Python's, from its link's number, the name of its class, whether Python has changed it,
// and its state.
struct LinkedHistogram {
    static LinkedHistogram read_from(Reader& reader) {
        const long number = (reader.list(), reader.get<long>());
        const auto name = reader.get<std::string>();
        const bool is_changed = reader.get<bool>();
        if (number >= long(linked_histograms.size()) || !linked_histograms[number]) {
            new_histogram(name, reader)->link(number);
        } else if (is_changed) {
            linked_histograms[number]->restore(reader);
        } else {
            TH1D().restore(reader);
        }
        return {linked_histograms[number]};
    }

    // Python's histograms hold doubles, whatever they were made as, and all classes are laid out
    // alike.
    template <class T>
    T* as() const {
        return static_cast<T*>(histogram);
    }

    TH1* histogram;
};

// Tells Python of each linked histogram that C++ has changed.
inline void report_changed_histograms() {
    for (std::size_t number = 0; number < linked_histograms.size(); ++number) {
        TH1* const histogram = linked_histograms[number];
        if (histogram && histogram->take_change()) ask("histogram_changed", number, *histogram);
    }
}

}  // namespace skirret::detail
