// The axis of a histogram.
#pragma once

#include "messages.hpp"

class TAxis {
  public:
    TAxis(int bins = 1, double low = 0, double high = 1) : edges_(std::max(bins, 1) + 1, high) {
        if (!(low < high)) skirret::detail::fail("an axis needs limits that increase");
        const double width = (high - low) / GetNbins();
        for (int idx = 0; idx < GetNbins(); ++idx) edges_[idx] = low + idx * width;
    }

    template <class T>
    TAxis(int bins, const T* edges) : edges_(edges, edges + bins + 1), is_even_(false) {}

    int GetNbins() const { return edges_.size() - 1; }
    int GetFirst() const { return is_zoomed() ? zoom_[0] : 1; }
    int GetLast() const { return is_zoomed() ? zoom_[1] : GetNbins(); }
    double GetXmin() const { return edges_.front(); }
    double GetXmax() const { return edges_.back(); }
    int FindFixBin(double x) const {
        return std::upper_bound(edges_.begin(), edges_.end(), x) - edges_.begin();
    }
    int FindBin(double x) const {
        const int bin = FindFixBin(x);
        if (can_extend_ && !is_inside(bin))
            skirret::detail::fail("ROOT would extend this axis, which is not supported");
        return bin;
    }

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

    bool is_inside(int bin) const { return bin >= 1 && bin <= GetNbins(); }
    bool is_zoomed() const { return !zoom_.empty(); }

    void write_to(skirret::detail::Writer& writer) const {
        writer.list_of(edges_, is_even_, zoom_, can_extend_);
    }
    static TAxis read_from(skirret::detail::Reader& reader) {
        TAxis axis;
        reader.list(), reader.read(axis.edges_, axis.is_even_, axis.zoom_, axis.can_extend_);
        return axis;
    }

  private:
    double imagined(int edge) const {
        return GetXmin() + edge * ((GetXmax() - GetXmin()) / GetNbins());
    }

    std::vector<double> edges_;
    bool is_even_ = true, can_extend_ = false;
    // The first and the last bin that are shown, if those are not all.
    std::vector<double> zoom_;
};
