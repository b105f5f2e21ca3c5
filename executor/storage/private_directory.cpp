#include "executor/storage/private_directory.hpp"

#include "executor/storage/copy_id.hpp"

#include <fmt/format.h>

#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace stoker {
namespace {

void CreatePrivateDirectories(const std::filesystem::path &path) {
    std::filesystem::path partial;
    for (const auto &part : path) {
        partial /= part;
        if (!std::filesystem::exists(partial) && mkdir(partial.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
            throw std::system_error(errno, std::generic_category(), "cannot create the directory");
        }
    }
}

} // namespace

std::string FileNameFor(std::string_view text) {
    constexpr size_t MAX_LENGTH = 128;
    std::string name;
    for (const char c : text) {
        const bool is_plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
        name += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    if (name.empty() || name.size() > MAX_LENGTH) {
        return name.substr(0, MAX_LENGTH) + "~" + CopyId::Of(text).Name();
    }
    return name;
}

bool FindPrivateDirectory(const std::filesystem::path &path, bool create) {
    if (create) {
        CreatePrivateDirectories(path);
    }
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
        if (create) {
            throw std::system_error(errno, std::generic_category(), "cannot examine the directory");
        }
        return false;
    }
    if (status.st_uid != geteuid()) {
        throw std::system_error(EPERM, std::generic_category(), "it belongs to another user");
    }
    return true;
}

} // namespace stoker
