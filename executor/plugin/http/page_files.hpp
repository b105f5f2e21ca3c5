#pragma once

#include <string_view>

namespace stoker {

// The files in page/, which cmake/status_page.cmake compiles in.
extern const std::string_view STATUS_HTML;
extern const std::string_view STATUS_CSS;
extern const std::string_view STATUS_JS;

} // namespace stoker
