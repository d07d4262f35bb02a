// TStyle and the text classes that style macros use. Each is a handle to a Python object.
#pragma once

#include "messages.hpp"

namespace skirret::detail {

// A Python style, pad or text, to which method calls are forwarded.
class Drawn : public Handle {
  public:
    template <class... Arguments>
    explicit Drawn(const char* name, const Arguments&... arguments)
        : Handle(ask("new_drawn", name, arguments...).template get<Handle>()) {}

#define SKIRRET_COMMAND(Method)                          \
    template <class... Arguments>                        \
    void Method(const Arguments&... arguments) const {   \
        ask("call_drawn", *this, #Method, arguments...); \
    }
#define SKIRRET_QUESTION(Method)                                                       \
    template <class... Arguments>                                                      \
    double Method(const Arguments&... arguments) const {                               \
        return ask("call_drawn", *this, #Method, arguments...).template get<double>(); \
    }
    // `styles.py` defines this, with those methods of Python's classes that the code names.
    SKIRRET_DRAWN_METHODS
#undef SKIRRET_COMMAND
#undef SKIRRET_QUESTION
};

}  // namespace skirret::detail

// Defines a graphics class as a `Drawn`, which receives its name and its constructor's arguments.
#define SKIRRET_DRAWN(Class)                                                           \
    struct Class : skirret::detail::Drawn {                                            \
        template <class... Arguments>                                                  \
        explicit Class(const Arguments&... arguments) : Drawn(#Class, arguments...) {} \
        explicit Class(const Drawn& global) : Drawn(global) {}                         \
    };
SKIRRET_DRAWN(TStyle)
SKIRRET_DRAWN(TText)
SKIRRET_DRAWN(TLatex)
SKIRRET_DRAWN(TPaveText)
#undef SKIRRET_DRAWN

// These two follow whichever style and pad are the current ones.
inline TStyle* const gStyle = new TStyle(skirret::detail::Drawn("gStyle"));
inline auto* const gPad = new skirret::detail::Drawn("gPad");

using Color_t = short;
using Font_t = short;
using Style_t = short;
using Width_t = short;
