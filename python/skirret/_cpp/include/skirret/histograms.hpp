// Histograms to look values up in. They come from a file or from Python, or are set bin by bin.
#pragma once

#include "basics.hpp"

class TObject {
  public:
    virtual ~TObject() = default;
    virtual TObject* Clone(const char* name = "") const = 0;
    const char* GetName() const { return name_.c_str(); }
    void SetName(const char* name) { name_ = name; }

  private:
    std::string name_;
};

class TAxis {
  public:
    TAxis(int bins = 1, double low = 0, double high = 1) : edges_(std::max(bins, 1) + 1, high) {
        for (int idx = 0; idx < GetNbins(); ++idx) edges_[idx] = low + idx * ((high - low) / bins);
    }

    template <class T>
    TAxis(int bins, const T* edges) : edges_(edges, edges + bins + 1) {}

    int GetNbins() const { return edges_.size() - 1; }
    int GetFirst() const { return 1; }
    int GetLast() const { return GetNbins(); }
    double GetXmin() const { return edges_.front(); }
    double GetXmax() const { return edges_.back(); }
    int FindBin(double x) const {
        return std::upper_bound(edges_.begin(), edges_.end(), x) - edges_.begin();
    }
    int FindFixBin(double x) const { return FindBin(x); }

    // Beyond the axis, bins of the mean width are imagined.
    double GetBinLowEdge(int bin) const {
        return is_inside(bin) ? edges_[bin - 1] : imagined(bin - 1);
    }
    double GetBinUpEdge(int bin) const { return is_inside(bin) ? edges_[bin] : imagined(bin); }
    double GetBinCenter(int bin) const { return (GetBinLowEdge(bin) + GetBinUpEdge(bin)) / 2; }
    double GetBinWidth(int bin) const {
        bin = std::clamp(bin, 1, GetNbins());
        return edges_[bin] - edges_[bin - 1];
    }

  private:
    bool is_inside(int bin) const { return bin >= 1 && bin <= GetNbins(); }
    double imagined(int edge) const {
        return GetXmin() + edge * ((GetXmax() - GetXmin()) / GetNbins());
    }

    std::vector<double> edges_;
};

class TH1 : public TObject {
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

    int FindFixBin(double x, double y = 0, double z = 0) const { return FindBin(x, y, z); }
    double GetBinContent(int cell) const { return contents_[nearest(cell)]; }
    double GetBinContent(int x, int y, int z = 0) const { return contents_[GetBin(x, y, z)]; }
    double GetBinError(int x, int y, int z = 0) const { return GetBinError(GetBin(x, y, z)); }
    double GetBinError(int cell) const {
        return errors_.empty() ? std::sqrt(std::fabs(GetBinContent(cell))) : errors_[nearest(cell)];
    }

    double Integral() const {
        double total = 0;
        for (int z = 1; z <= GetNbinsZ(); ++z) {
            for (int y = 1; y <= GetNbinsY(); ++y) {
                for (int x = 1; x <= GetNbinsX(); ++x) total += GetBinContent(x, y, z);
            }
        }
        return total;
    }

    // Linearly between the centres of the bins.
    double Interpolate(double x) const {
        if (dimensions_ > 1) skirret::detail::fail("Interpolate takes histograms of one axis");
        x = std::clamp(x, GetBinCenter(1), GetBinCenter(GetNbinsX()));
        const int own = FindBin(x), left = x < GetBinCenter(own) ? own - 1 : own;
        if (x == GetBinCenter(own)) return GetBinContent(own);
        const double share =
            (x - GetBinCenter(left)) / (GetBinCenter(left + 1) - GetBinCenter(left));
        return GetBinContent(left) + share * (GetBinContent(left + 1) - GetBinContent(left));
    }

    void SetBinContent(int x, int y, double content) { SetBinContent(GetBin(x, y), content); }
    void SetBinContent(int x, int y, int z, double content) {
        SetBinContent(GetBin(x, y, z), content);
    }
    void SetBinContent(int cell, double content) {
        if (cell == nearest(cell)) contents_[cell] = holds_floats_ ? float(content) : content;
    }

    void SetBinError(int x, int y, double error) { SetBinError(GetBin(x, y), error); }
    void SetBinError(int x, int y, int z, double error) { SetBinError(GetBin(x, y, z), error); }
    void SetBinError(int cell, double error) {
        for (int idx = errors_.size(); idx < GetNcells(); ++idx) {
            errors_.push_back(std::sqrt(std::fabs(contents_[idx])));
        }
        if (cell == nearest(cell)) errors_[cell] = std::fabs(error);
    }

    // No directory owns a histogram here.
    void SetDirectory(const void*) {}
    static void AddDirectory(bool = true) {}

    // Starts again, with these axes.
    void lay_out(const std::vector<TAxis>& axes) {
        dimensions_ = std::copy(axes.begin(), axes.end(), axes_) - axes_;
        contents_.assign(GetBin(INT_MAX, INT_MAX, INT_MAX) + 1, 0);
        errors_.clear();
    }

  protected:
    // For each axis `bins, low, high`, or `bins, edges`.
    template <class... Numbers>
    void construct(const char* name, bool holds_floats, Numbers... numbers) {
        std::vector<TAxis> axes;
        collect(axes, numbers...);
        SetName(name), lay_out(axes), holds_floats_ = holds_floats;
    }

  private:
    static void collect(std::vector<TAxis>&) {}

    template <class... Rest>
    static void collect(std::vector<TAxis>& axes, int bins, double low, double high, Rest... rest) {
        axes.emplace_back(bins, low, high), collect(axes, rest...);
    }

    template <class T, class... Rest>
    static void collect(std::vector<TAxis>& axes, int bins, T* edges, Rest... rest) {
        axes.emplace_back(bins, edges), collect(axes, rest...);
    }

    int nearest(int cell) const { return std::clamp(cell, 0, GetNcells() - 1); }

    int dimensions_ = 0;
    bool holds_floats_ = false;
    mutable TAxis axes_[3];
    std::vector<double> contents_ = {0}, errors_;
};

class TH2 : public TH1 {};
class TH3 : public TH1 {};

#define SKIRRET_HISTOGRAM(Name, Base, holds_floats)                           \
    class Name : public Base {                                                \
      public:                                                                 \
        Name() = default;                                                     \
        template <class... Numbers>                                           \
        Name(const char* name, const char* /* title */, Numbers... numbers) { \
            construct(name, holds_floats, numbers...);                        \
        }                                                                     \
        TObject* Clone(const char* name = "") const override {                \
            Name* const twin = new Name(*this);                               \
            if (*name) twin->SetName(name);                                   \
            return twin;                                                      \
        }                                                                     \
    };
SKIRRET_HISTOGRAM(TH1F, TH1, true)
SKIRRET_HISTOGRAM(TH1D, TH1, false)
SKIRRET_HISTOGRAM(TH2F, TH2, true)
SKIRRET_HISTOGRAM(TH2D, TH2, false)
SKIRRET_HISTOGRAM(TH3F, TH3, true)
SKIRRET_HISTOGRAM(TH3D, TH3, false)
#undef SKIRRET_HISTOGRAM
