// The shared library has its own copy of libstdc++, whose reserve for exceptions would leak at each unload.
#include <cstddef>

#ifdef __GLIBCXX__

// NOLINTBEGIN(*-reserved-identifier, readability-identifier-naming, bugprone-std-namespace-modification)
namespace __gnu_cxx {
void __freeres() noexcept;
}
// NOLINTEND(*-reserved-identifier, readability-identifier-naming, bugprone-std-namespace-modification)

[[gnu::destructor(101)]] static void free_exception_reserve() { __gnu_cxx::__freeres(); }

#endif
