#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace stoker::testing {

//! A new, empty directory, removed with all that it holds on destruction.
class TemporaryDirectory {
public:
    TemporaryDirectory() {
        std::string name = std::filesystem::temp_directory_path() / "stoker-test-XXXXXX";
        if (!mkdtemp(name.data())) {
            throw std::system_error(errno, std::generic_category(), name);
        }
        path = std::filesystem::canonical(name);
    }
    TemporaryDirectory(const TemporaryDirectory &) = delete;
    TemporaryDirectory &operator=(const TemporaryDirectory &) = delete;
    ~TemporaryDirectory() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    [[nodiscard]] const std::filesystem::path &Path() const { return path; }
    [[nodiscard]] std::string operator/(const std::string &name) const { return path / name; }

private:
    std::filesystem::path path;
};

} // namespace stoker::testing
