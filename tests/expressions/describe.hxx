// Turns any value into text. With one type of result, ROOT compiles a fraction of the code.
#pragma once

#include <ROOT/RVec.hxx>

#include <charconv>
#include <cmath>
#include <string>
#include <type_traits>

namespace expressions {

// The entry that was being processed, should an expression throw.
inline unsigned long long currentEntry = 0;

inline bool Enter(unsigned long long entry)
{
   currentEntry = entry;
   return true;
}

template <typename T>
std::string TypeName()
{
   const auto bits = std::to_string(8 * sizeof(T));
   if constexpr (std::is_same_v<T, bool>)
      return "bool";
   else if constexpr (std::is_floating_point_v<T>)
      return "float" + bits;
   else if constexpr (std::is_integral_v<T>)
      return (std::is_signed_v<T> ? "int" : "uint") + bits;
   else
      return "list<" + TypeName<typename T::value_type>() + ">";
}

template <typename T>
std::string Spell(const T &value)
{
   if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
   } else if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(value))
         return "nan"; // Its sign differs between processors.
      char digits[32];
      const std::string shortest(digits, std::to_chars(digits, std::end(digits), value).ptr);
      return shortest.find_first_of(".ei") == std::string::npos ? shortest + ".0" : shortest;
   } else if constexpr (std::is_integral_v<T>) {
      return std::to_string(value);
   } else {
      std::string items;
      for (const auto &item : value)
         items += (items.empty() ? "" : ", ") + Spell(item);
      return "[" + items + "]";
   }
}

template <typename T>
std::string Describe(const T &value)
{
   return TypeName<T>() + ": " + Spell(value);
}

} // namespace expressions
