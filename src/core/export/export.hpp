#pragma once

#include "core/base/log.hpp"
#include "core/capture/file_reader.hpp"

namespace gpum {

// As gpum_file_export.
gpum_result export_file(const std::shared_ptr<const capture::Input>& input, const gpum_export_desc& desc, Log& log);

} // namespace gpum
