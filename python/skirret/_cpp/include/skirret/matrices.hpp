// Small dense matrices and vectors: TMatrixD, TMatrixDSym, TVectorD and their float versions.
#pragma once

#include "vecops.hpp"

// A dense vector of numbers.
template <class Number>
class TVectorT {
  public:
    explicit TVectorT(int count = 0) : items_(count) {}
    TVectorT(int count, const Number* items) : items_(items, items + count) {}

    int GetNrows() const { return items_.size(); }
    int GetNoElements() const { return GetNrows(); }
    Number* GetMatrixArray() { return items_.data(); }
    const Number* GetMatrixArray() const { return items_.data(); }
    Number& operator()(int idx) { return items_[idx]; }
    Number& operator[](int idx) { return items_[idx]; }
    const Number& operator()(int idx) const { return items_[idx]; }
    const Number& operator[](int idx) const { return items_[idx]; }

    TVectorT& ResizeTo(int count) {
        items_.resize(count);
        return *this;
    }
    TVectorT& Zero() {
        items_.assign(items_.size(), 0);
        return *this;
    }
    Number Sum() const { return ROOT::VecOps::Sum(items_); }
    Number Min() const { return ROOT::VecOps::Min(items_); }
    Number Max() const { return ROOT::VecOps::Max(items_); }
    Number Norm2Sqr() const { return *this * *this; }

    TVectorT& operator+=(const TVectorT& other) {
        items_ += other.items_;
        return *this;
    }
    TVectorT& operator-=(const TVectorT& other) {
        items_ -= other.items_;
        return *this;
    }
    TVectorT& operator*=(Number factor) {
        items_ *= factor;
        return *this;
    }
    friend TVectorT operator+(TVectorT a, const TVectorT& b) { return a += b; }
    friend TVectorT operator-(TVectorT a, const TVectorT& b) { return a -= b; }
    friend TVectorT operator*(Number factor, TVectorT vector) { return vector *= factor; }
    friend Number operator*(const TVectorT& a, const TVectorT& b) {
        return ROOT::VecOps::Sum(a.items_ * b.items_);
    }
    friend Number Dot(const TVectorT& a, const TVectorT& b) { return a * b; }

  private:
    ROOT::RVec<Number> items_;
};

// A dense matrix, stored row by row.
template <class Number>
class TMatrixT {
  public:
    enum Unary { kZero, kUnit, kTransposed, kInverted, kAtA };
    enum Binary { kMult, kTransposeMult, kInvMult, kMultTranspose, kPlus, kMinus };

    TMatrixT(int rows = 0, int columns = 0)
        : rows_(rows), columns_(columns), items_(rows * columns) {}
    // `items` is in row-major order.
    TMatrixT(int rows, int columns, const Number* items) : TMatrixT(rows, columns) {
        SetMatrixArray(items);
    }

    TMatrixT(Unary operation, const TMatrixT& a) : TMatrixT(a) {
        if (operation == kZero) Zero();
        if (operation == kUnit) UnitMatrix();
        if (operation == kTransposed) Transpose(a);
        if (operation == kInverted) Invert();
        if (operation == kAtA) *this = a.transposed() * a;
    }

    TMatrixT(const TMatrixT& a, Binary operation, const TMatrixT& b) {
        const TMatrixT left = operation == kTransposeMult ? a.transposed()
                              : operation == kInvMult     ? TMatrixT(kInverted, a)
                                                          : a;
        *this = operation == kPlus    ? a + b
                : operation == kMinus ? a - b
                                      : left * (operation == kMultTranspose ? b.transposed() : b);
    }

    int GetNrows() const { return rows_; }
    int GetNcols() const { return columns_; }
    int GetNoElements() const { return items_.size(); }
    Number* GetMatrixArray() { return items_.data(); }
    const Number* GetMatrixArray() const { return items_.data(); }
    TMatrixT& SetMatrixArray(const Number* items) {
        std::copy_n(items, items_.size(), items_.data());
        return *this;
    }

    Number& operator()(int row, int column) {
        return items_[has(row, column) ? row * columns_ + column : -1];
    }
    const Number& operator()(int row, int column) const {
        return const_cast<TMatrixT&>(*this)(row, column);
    }
    ROOT::RVec<Number> operator[](int row) const {
        return {const_cast<Number*>(&(*this)(row, 0)), std::size_t(columns_)};
    }

    TMatrixT& ResizeTo(int rows, int columns) {
        return *this = generate(rows, columns,
                                [&](int i, int j) { return has(i, j) ? (*this)(i, j) : 0; });
    }
    TMatrixT& ResizeTo(const TMatrixT& other) { return ResizeTo(other.rows_, other.columns_); }
    TMatrixT& Zero() { return *this = TMatrixT(rows_, columns_); }
    TMatrixT& UnitMatrix() {
        return *this = generate(rows_, columns_, [](int i, int j) { return i == j; });
    }
    TMatrixT& Transpose(const TMatrixT& source) { return *this = source.transposed(); }
    TMatrixT& T() { return Transpose(*this); }
    void Mult(const TMatrixT& a, const TMatrixT& b) { *this = a * b; }
    Number Sum() const { return ROOT::VecOps::Sum(items_); }

    double Determinant() const {
        TMatrixT reduced = *this;
        TMatrixT nothing(rows_, 0);
        return reduced.solve(nothing);
    }

    // As in ROOT, a singular matrix stays as it is, and has the determinant 0.
    TMatrixT& Invert(double* determinant = nullptr) {
        TMatrixT reduced = *this;
        TMatrixT inverse(kUnit, *this);
        const double product = reduced.solve(inverse);
        if (product == 0 && !determinant)
            skirret::detail::fail("a singular matrix cannot be inverted");
        if (determinant) *determinant = product;
        return product == 0 ? *this : *this = inverse;
    }
    TMatrixT& InvertFast(double* determinant = nullptr) { return Invert(determinant); }

    // Returns the eigenvectors as columns, by descending eigenvalue. It uses Jacobi rotations.
    TMatrixT EigenVectors(TVectorT<Number>& values) const {
        if (!(*this == transposed()))
            skirret::detail::fail("eigenvectors are found only for a symmetric matrix");
        TMatrixT a = *this;
        TMatrixT vectors(kUnit, *this);
        for (int sweep = 0, num_turns = 1; num_turns > 0 && sweep < 100; ++sweep) {
            num_turns = 0;
            for (int p = 0; p < rows_; ++p) {
                for (int q = p + 1; q < rows_; ++q) num_turns += a.annihilate(p, q, vectors);
            }
        }
        const auto order = ROOT::VecOps::Argsort(
            ROOT::RVec<Number>::generate(rows_, [&](int idx) { return -a(idx, idx); }));
        values.ResizeTo(rows_);
        for (int idx = 0; idx < rows_; ++idx) values[idx] = a(order[idx], order[idx]);
        return generate(rows_, rows_, [&](int i, int j) { return vectors(i, order[j]); });
    }

    bool operator==(const TMatrixT& other) const {
        return rows_ == other.rows_ && columns_ == other.columns_ &&
               std::equal(items_.begin(), items_.end(), other.items_.begin());
    }
    TMatrixT& operator+=(const TMatrixT& other) {
        items_ += alike(other).items_;
        return *this;
    }
    TMatrixT& operator-=(const TMatrixT& other) {
        items_ -= alike(other).items_;
        return *this;
    }
    TMatrixT& operator*=(const TMatrixT& other) { return *this = *this * other; }
    TMatrixT& operator*=(Number factor) {
        items_ *= factor;
        return *this;
    }
    friend TMatrixT operator+(TMatrixT a, const TMatrixT& b) { return a += b; }
    friend TMatrixT operator-(TMatrixT a, const TMatrixT& b) { return a -= b; }
    friend TMatrixT operator*(TMatrixT matrix, Number factor) { return matrix *= factor; }
    friend TMatrixT operator*(Number factor, TMatrixT matrix) { return matrix *= factor; }

    friend TMatrixT operator*(const TMatrixT& a, const TMatrixT& b) {
        if (a.columns_ != b.rows_) skirret::detail::fail("the matrices' shapes do not fit");
        return generate(a.rows_, b.columns_, [&](int i, int j) {
            Number sum = 0;
            for (int k = 0; k < a.columns_; ++k) sum += a(i, k) * b(k, j);
            return sum;
        });
    }

    friend TVectorT<Number> operator*(const TMatrixT& matrix, const TVectorT<Number>& vector) {
        return {
            matrix.rows_,
            (matrix * TMatrixT(vector.GetNrows(), 1, vector.GetMatrixArray())).GetMatrixArray()};
    }

    TMatrixT transposed() const {
        return generate(columns_, rows_, [&](int i, int j) { return (*this)(j, i); });
    }

  private:
    template <class Make>
    static TMatrixT generate(int rows, int columns, Make make) {
        TMatrixT matrix(rows, columns);
        for (int idx = 0; idx < rows * columns; ++idx)
            matrix.items_[idx] = make(idx / columns, idx % columns);
        return matrix;
    }

    bool has(unsigned row, unsigned column) const {
        return row < unsigned(rows_) && column < unsigned(columns_);
    }
    const TMatrixT& alike(const TMatrixT& other) const {
        if (rows_ != other.rows_ || columns_ != other.columns_)
            skirret::detail::fail("the matrices' shapes do not fit");
        return other;
    }

    // Gauss-Jordan elimination with pivoting. Turns `right` into the solution, and returns the
    // determinant.
    double solve(TMatrixT& right) {
        if (rows_ != columns_) skirret::detail::fail("the matrix is not square");
        double determinant = 1;
        for (int step = 0; step < rows_; ++step) {
            int best = step;
            for (int row = step; row < rows_; ++row)
                best = std::abs((*this)(row, step)) > std::abs((*this)(best, step)) ? row : best;
            const Number pivot = (*this)(best, step);
            if (pivot == 0) return 0;
            determinant *= best == step ? pivot : -pivot;
            for (TMatrixT* side : {&right, this}) {
                for (int j = 0; j < side->columns_; ++j) {
                    std::swap((*side)(best, j), (*side)(step, j));
                    (*side)(step, j) /= pivot;
                }
            }
            for (int row = 0; row < rows_; ++row) {
                const Number factor = row == step ? 0 : (*this)(row, step);
                for (TMatrixT* side : {&right, this}) {
                    for (int j = 0; j < side->columns_; ++j)
                        (*side)(row, j) -= factor * (*side)(step, j);
                }
            }
        }
        return determinant;
    }

    // Rotates the axes `p` and `q` so that their element vanishes. False if it was negligible.
    bool annihilate(int p, int q, TMatrixT& vectors) {
        TMatrixT& a = *this;
        const Number scale = std::abs(a(p, p)) + std::abs(a(q, q));
        if (!(std::abs(a(p, q)) > std::numeric_limits<Number>::epsilon() / 16 * scale))
            return false;
        const Number angle = std::atan(2 * a(p, q) / (a(q, q) - a(p, p))) / 2;
        const Number c = std::cos(angle);
        const Number s = std::sin(angle);
        const auto turn = [&](Number& x, Number& y) {
            y = s * std::exchange(x, c * x - s * y) + c * y;
        };
        for (int k = 0; k < rows_; ++k) {
            turn(a(k, p), a(k, q));
            turn(vectors(k, p), vectors(k, q));
        }
        for (int k = 0; k < rows_; ++k) turn(a(p, k), a(q, k));
        a(p, q) = a(q, p) = 0;
        return true;
    }

    int rows_ = 0;
    int columns_ = 0;
    ROOT::RVec<Number> items_;
};

// A symmetric matrix, stored in full.
template <class Number>
class TMatrixTSym : public TMatrixT<Number> {
    using Matrix = TMatrixT<Number>;

  public:
    explicit TMatrixTSym(int size = 0) : Matrix(size, size) {}
    TMatrixTSym(int size, const Number* items) : Matrix(size, size, items) {}
    TMatrixTSym(typename Matrix::Unary operation, const Matrix& other) : Matrix(operation, other) {}
    TMatrixTSym(Matrix matrix) : Matrix(std::move(matrix)) {}

    TMatrixTSym& Invert(double* determinant = nullptr) {
        Matrix::Invert(determinant);
        return symmetrised();
    }
    Number Similarity(const TVectorT<Number>& vector) const { return vector * (*this * vector); }
    TMatrixTSym& Similarity(const Matrix& other) {
        *this = other * *this * other.transposed();
        return symmetrised();
    }

  private:
    // Averages the two triangles, which rounding leaves a little apart.
    TMatrixTSym& symmetrised() { return *this = Number(0.5) * (*this + this->transposed()); }
};

using TMatrixD = TMatrixT<double>;
using TMatrixF = TMatrixT<float>;
using TMatrixDSym = TMatrixTSym<double>;
using TMatrixFSym = TMatrixTSym<float>;
using TVectorD = TVectorT<double>;
using TVectorF = TVectorT<float>;

// The eigenvalues and eigenvectors of a symmetric matrix.
class TMatrixDSymEigen {
  public:
    explicit TMatrixDSymEigen(const TMatrixDSym& matrix) : vectors_(matrix.EigenVectors(values_)) {}
    const TVectorD& GetEigenValues() const { return values_; }
    const TMatrixD& GetEigenVectors() const { return vectors_; }

  private:
    TVectorD values_;
    TMatrixD vectors_;
};
