// TAxis: the bins and the labels of a histogram's axis.
#pragma once

#include "messages.hpp"

// An axis of even or variable bins. Bin 0 is the underflow.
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
        if (would_extend(x)) skirret::detail::fail("in C++, only Fill extends an axis");
        return FindFixBin(x);
    }

    // Returns the bin that has this label, or -1.
    int FindFixBin(const char* label) const {
        for (const auto& [bin, text] : labels_) {
            if (text == label) return bin;
        }
        return -1;
    }
    int FindBin(const char* label) const {
        const int bin = FindFixBin(label);
        if (bin < 0 && (is_alphanumeric_ || labels_.empty()))
            skirret::detail::fail("in C++, only Fill adds a label to an axis");
        return bin;
    }
    // These overloads keep a literal 0 from being taken for a label.
    int FindFixBin(std::integral auto x) const { return FindFixBin(double(x)); }
    int FindBin(std::integral auto x) const { return FindBin(double(x)); }

    const char* GetBinLabel(int bin) const {
        for (const auto& [labelled_bin, label] : labels_) {
            if (labelled_bin == bin) return label.c_str();
        }
        return "";
    }
    void SetBinLabel(int bin, const char* label) {
        if (!is_inside(bin)) skirret::detail::fail("SetBinLabel takes a bin of the axis");
        std::erase_if(labels_, [&](const auto& entry) { return entry.first == bin; });
        labels_.emplace_back(bin, label);
        is_changed_ = true;
        if (int(labels_.size()) == GetNbins()) can_extend_ = is_alphanumeric_ = true;
    }

    // Beyond the axis, edges are extrapolated with the mean width of a bin.
    double GetBinLowEdge(int bin) const {
        return is_inside(bin) ? edges_[bin - 1] : extrapolated(bin - 1);
    }
    double GetBinUpEdge(int bin) const { return is_inside(bin) ? edges_[bin] : extrapolated(bin); }
    double GetBinCenter(int bin) const { return (GetBinLowEdge(bin) + GetBinUpEdge(bin)) / 2; }
    double GetBinWidth(int bin) const {
        bin = std::clamp(bin, 1, GetNbins());
        return edges_[bin] - edges_[bin - 1];
    }

    bool is_inside(int bin) const { return bin >= 1 && bin <= GetNbins(); }
    bool is_zoomed() const { return !zoom_.empty(); }
    bool would_extend(double x) const {
        return can_extend_ && !is_alphanumeric_ && !is_inside(FindFixBin(x));
    }
    bool take_change() { return std::exchange(is_changed_, false); }

    void write_to(skirret::detail::Writer& writer) const {
        writer.list(6).put(edges_).put(zoom_).list(labels_.size());
        for (const auto& [bin, label] : labels_) writer.list_of(bin, label);
        writer.put(is_even_).put(can_extend_).put(is_alphanumeric_);
    }
    static TAxis read_from(skirret::detail::Reader& reader) {
        TAxis axis;
        reader.list();
        reader.read(axis.edges_, axis.zoom_, axis.labels_, axis.is_even_, axis.can_extend_,
                    axis.is_alphanumeric_);
        return axis;
    }

  private:
    double extrapolated(int edge) const {
        return GetXmin() + edge * ((GetXmax() - GetXmin()) / GetNbins());
    }

    std::vector<double> edges_;
    bool is_even_ = true;
    bool can_extend_ = false;
    bool is_alphanumeric_ = false;
    bool is_changed_ = false;
    std::vector<std::pair<int, std::string>> labels_;
    // The first and the last bin that are shown, if those are not all.
    std::vector<double> zoom_;
};
