// TGraph, its subclasses with errors, and TSpline3, for interpolating between points.
#pragma once

#include "histograms.hpp"

class TGraph;

// A cubic spline. At an end with no given derivative, the first two segments are one cubic.
class TSpline3 : public TNamed {
  public:
    // The options `b1`, `b2`, `e1` and `e2` give the first or second derivative at either end.
    TSpline3(const char* title, const double* xs, const double* ys, int count,
             const char* option = nullptr, double at_begin = 0, double at_end = 0)
        : TNamed("Spline3", title) {
        if (count < 2) skirret::detail::fail("a spline needs two points");
        for (int idx = 0; idx < count; ++idx) segments_.push_back({xs[idx], ys[idx], 0, 0, 0});
        const auto order = [&](const char* first, const char* second) {
            return !option ? 0 : strcasestr(option, second) ? 2 : strcasestr(option, first) ? 1 : 0;
        };
        fit({order("b1", "b2"), at_begin}, {order("e1", "e2"), at_end});
    }

    TSpline3(const char* title, const TGraph* graph, const char* option = nullptr,
             double at_begin = 0, double at_end = 0);
    explicit TSpline3(const TH1* histogram, const char* option = nullptr, double at_begin = 0,
                      double at_end = 0);

    explicit TSpline3(skirret::detail::Reader& reader) {
        for (const auto& at : reader.get<std::vector<std::vector<double>>>()) {
            segments_.push_back({at[0], at[1], at[2], at[3], at[4]});
        }
    }

    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }
    int GetNp() const { return segments_.size(); }
    double GetXmin() const { return segments_.front().x; }
    double GetXmax() const { return segments_.back().x; }

    double Eval(double x) const {
        const Segment& segment = segment_at(x);
        return skirret::detail::polynomial(x - segment.x,
                                           {segment.y, segment.b, segment.c, segment.d});
    }

    double Derivative(double x) const {
        const Segment& segment = segment_at(x);
        return skirret::detail::polynomial(x - segment.x,
                                           {segment.b, 2 * segment.c, 3 * segment.d});
    }

  private:
    // A knot, and the coefficients of the cubic that starts there.
    struct Segment {
        double x;
        double y;
        double b;
        double c;
        double d;
    };

    // A boundary condition: the derivative of this order, or none if that is 0.
    struct End {
        int order;
        double derivative;
    };

    // One equation for the slopes: `before`, `own` and `after` multiply those at three knots.
    struct Row {
        double before;
        double own;
        double after;
        double sum;
    };

    const Segment& segment_at(double x) const {
        const auto is_left = [&](const Segment& segment) { return segment.x < x; };
        return std::partition_point(segments_.begin() + 1, segments_.end() - 1, is_left)[-1];
    }

    double width(int idx) const { return segments_[idx + 1].x - segments_[idx].x; }
    double secant(int idx) const { return (segments_[idx + 1].y - segments_[idx].y) / width(idx); }

    // Returns the equation at an end, as for the first. `outer` and `inner` are its two segments.
    Row end_row(End end, int outer, int inner, bool is_one_parabola) const {
        const double h = width(outer);
        const double sign = outer < inner ? 1 : -1;
        if (end.order == 1) return {0, 1, 0, end.derivative};
        if (end.order == 2) return {0, 2, 1, 3 * secant(outer) - sign * h / 2 * end.derivative};
        if (is_one_parabola) return {0, 1, 1, 2 * secant(outer)};
        const double k = width(inner);
        return {0, k, h + k,
                ((3 * h + 2 * k) * k * secant(outer) + h * h * secant(inner)) / (h + k)};
    }

    // Solves for the coefficients, after de Boor, "A Practical Guide to Splines".
    void fit(End begin, End end) {
        const int last = GetNp() - 1;
        if (last == 1 && begin.order == 0 && end.order == 0) end = {1, secant(0)};
        std::vector<Row> rows{end_row(begin, 0, 1, last == 1)};
        for (int idx = 1; idx < last; ++idx) {
            const double left = width(idx - 1);
            const double right = width(idx);
            rows.push_back({right, 2 * (left + right), left,
                            3 * (right * secant(idx - 1) + left * secant(idx))});
        }
        const Row turned =
            end_row(end, last - 1, last - 2, last == 1 || (last == 2 && begin.order == 0));
        rows.push_back({turned.after, turned.own, 0, turned.sum});
        for (int idx = 1; idx <= last; ++idx) {
            const double factor = rows[idx].before / rows[idx - 1].own;
            rows[idx].own -= factor * rows[idx - 1].after;
            rows[idx].sum -= factor * rows[idx - 1].sum;
        }
        segments_[last].b = rows[last].sum / rows[last].own;
        for (int idx = last - 1; idx >= 0; --idx) {
            Segment& segment = segments_[idx];
            segment.b = (rows[idx].sum - rows[idx].after * segments_[idx + 1].b) / rows[idx].own;
            const double excess = segment.b + segments_[idx + 1].b - 2 * secant(idx);
            segment.c = (secant(idx) - segment.b - excess) / width(idx);
            segment.d = excess / (width(idx) * width(idx));
        }
    }

    std::vector<Segment> segments_;
};

// A series of (x, y) points.
class TGraph : public skirret::detail::Linked {
  public:
    explicit TGraph(int count = 0) : TGraph(2, count) {}
    template <class T>
    TGraph(int count, const T* xs, const T* ys) : TGraph(2, count) {
        copy_rows<T>({xs, ys});
    }
    explicit TGraph(const TH1* histogram) : TGraph(2, histogram) {}

    const char* ClassName() const override { return "TGraph"; }
    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }
    int GetN() const { return rows_[kX].size(); }
    double* GetX() const { return row(kX); }
    double* GetY() const { return row(kY); }
    double GetPointX(int idx) const { return value(kX, idx); }
    double GetPointY(int idx) const { return value(kY, idx); }
    int GetPoint(int idx, double& x, double& y) const {
        if (!has(idx)) return -1;
        x = GetX()[idx];
        y = GetY()[idx];
        return idx;
    }

    // As in ROOT, these return -1 for a point or an error that the graph lacks.
    double GetErrorXlow(int idx) const { return value(kXLow, idx); }
    double GetErrorXhigh(int idx) const { return value(kXHigh, idx); }
    double GetErrorYlow(int idx) const { return value(kYLow, idx); }
    double GetErrorYhigh(int idx) const { return value(kYHigh, idx); }
    double GetErrorX(int idx) const { return mean_error(kXLow, idx); }
    double GetErrorY(int idx) const { return mean_error(kYLow, idx); }

    void Set(int count) {
        for (auto& values : rows_) values.resize(std::max(count, 0));
    }
    void SetPoint(int idx, double x, double y) { set(idx, kX, {x, y}); }
    void SetPointX(int idx, double x) { set(idx, kX, {x}); }
    void SetPointY(int idx, double y) { set(idx, kY, {y}); }
    void AddPoint(double x, double y) { SetPoint(GetN(), x, y); }

    void Sort() {
        std::vector<int> order(GetN());
        for (int idx = 0; idx < GetN(); ++idx) order[idx] = idx;
        std::stable_sort(order.begin(), order.end(),
                         [&](int a, int b) { return GetX()[a] < GetX()[b]; });
        for (auto& values : rows_) {
            const auto unsorted = values;
            for (int idx = 0; idx < GetN(); ++idx) values[idx] = unsorted[order[idx]];
        }
    }

    // Interpolates linearly, and extrapolates from the two outermost points. `"S"` uses a spline.
    double Eval(double x, const TSpline3* spline = nullptr, const char* option = "") const {
        if (spline) return spline->Eval(x);
        if (GetN() < 2) return GetN() ? GetY()[0] : 0;
        if (option && std::strpbrk(option, "sS")) {
            TGraph sorted = *this;
            sorted.Sort();
            return TSpline3("", &sorted).Eval(x);
        }
        const double* xs = GetX();
        const double* ys = GetY();
        // The nearest point on each side, and the one that it has displaced.
        int below[] = {-1, -1};
        int above[] = {-1, -1};
        for (int idx = 0; idx < GetN(); ++idx) {
            if (!(xs[idx] < x || xs[idx] > x)) return ys[idx];
            int* const side = xs[idx] < x ? below : above;
            if (side[0] < 0 || std::fabs(xs[idx] - x) < std::fabs(xs[side[0]] - x)) {
                side[1] = std::exchange(side[0], idx);
            } else if (side[1] < 0) {
                side[1] = idx;
            }
        }
        const int low = below[0] < 0 ? above[0] : above[0] < 0 ? below[1] : below[0];
        const int high = below[0] < 0 ? above[1] : above[0] < 0 ? below[0] : above[0];
        return xs[low] == xs[high]
                   ? ys[low]
                   : ys[high] + (x - xs[high]) * (ys[low] - ys[high]) / (xs[low] - xs[high]);
    }

    void write_to(skirret::detail::Writer& writer) const override { write_state(writer, rows_); }

  protected:
    void read_state(skirret::detail::Reader& reader) override { reader.read(rows_); }

    enum Row { kX, kY, kXLow, kXHigh, kYLow, kYHigh };

    TGraph(int num_rows, int count) : Linked("Graph", "Graph"), rows_(num_rows) { Set(count); }
    TGraph(int num_rows, const TH1* histogram) : TGraph(num_rows, histogram->GetNbinsX()) {
        for (int bin = 1; bin <= GetN(); ++bin) {
            const double half = histogram->GetBinWidth(bin) / 2;
            const double error = histogram->GetBinError(bin);
            SetPoint(bin - 1, histogram->GetBinCenter(bin), histogram->GetBinContent(bin));
            if (num_rows > 2) set(bin - 1, kXLow, {half, half, error, error});
        }
    }

    template <class T>
    void copy_rows(std::initializer_list<const T*> sources) {
        auto values = rows_.begin();
        for (const T* source : sources) {
            if (source) values->assign(source, source + GetN());
            ++values;
        }
    }

    // Sets a point's values in some rows, from the `first` on.
    void set(int idx, int first, std::initializer_list<double> values) {
        if (idx < 0) return;
        Set(std::max(GetN(), idx + 1));
        for (const double value : values) rows_[first++][idx] = value;
    }

    double* row(Row which) const { return const_cast<double*>(rows_[which].data()); }

  private:
    bool has(int idx) const { return idx >= 0 && idx < GetN(); }
    double value(unsigned which, int idx) const {
        return has(idx) && which < rows_.size() ? rows_[which][idx] : -1;
    }
    double mean_error(Row low, int idx) const {
        const double below = value(low, idx);
        const double above = value(low + 1, idx);
        return below == above ? below : std::sqrt((below * below + above * above) / 2);
    }

    std::vector<std::vector<double>> rows_;
};

// A graph with symmetric errors in x and y.
class TGraphErrors : public TGraph {
  public:
    explicit TGraphErrors(int count = 0) : TGraph(6, count) {}
    explicit TGraphErrors(const TH1* histogram) : TGraph(6, histogram) {}
    template <class T>
    TGraphErrors(int count, const T* xs, const T* ys, const std::type_identity_t<T>* ex = nullptr,
                 const std::type_identity_t<T>* ey = nullptr)
        : TGraph(6, count) {
        copy_rows<T>({xs, ys, ex, ex, ey, ey});
    }

    const char* ClassName() const override { return "TGraphErrors"; }
    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }
    const double* GetEX() const { return row(kXLow); }
    const double* GetEY() const { return row(kYLow); }
    void SetPointError(int idx, double ex, double ey) { set(idx, kXLow, {ex, ex, ey, ey}); }
};

// A graph with separate lower and upper errors in x and y.
class TGraphAsymmErrors : public TGraph {
    template <class T>
    using Errors = const std::type_identity_t<T>*;

  public:
    explicit TGraphAsymmErrors(int count = 0) : TGraph(6, count) {}
    explicit TGraphAsymmErrors(const TH1* histogram) : TGraph(6, histogram) {}
    template <class T>
    TGraphAsymmErrors(int count, const T* xs, const T* ys, Errors<T> left = nullptr,
                      Errors<T> right = nullptr, Errors<T> down = nullptr, Errors<T> up = nullptr)
        : TGraph(6, count) {
        copy_rows<T>({xs, ys, left, right, down, up});
    }

    const char* ClassName() const override { return "TGraphAsymmErrors"; }
    TObject* Clone(const char* name = "") const override { return cloned(*this, name); }
    double* GetEXlow() const { return row(kXLow); }
    double* GetEXhigh() const { return row(kXHigh); }
    double* GetEYlow() const { return row(kYLow); }
    double* GetEYhigh() const { return row(kYHigh); }
    void SetPointError(int idx, double left, double right, double down, double up) {
        set(idx, kXLow, {left, right, down, up});
    }
};

inline TSpline3::TSpline3(const char* title, const TGraph* graph, const char* option,
                          double at_begin, double at_end)
    : TSpline3(title, graph->GetX(), graph->GetY(), graph->GetN(), option, at_begin, at_end) {}

inline TSpline3::TSpline3(const TH1* histogram, const char* option, double at_begin, double at_end)
    : TSpline3(histogram->GetTitle(), &static_cast<const TGraph&>(TGraph(histogram)), option,
               at_begin, at_end) {}
