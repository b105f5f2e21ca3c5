#include "executor/storage/shared_directory.hpp"

#include "executor/storage/private_directory.hpp"

#include <random>
#include <system_error>

namespace stoker {

//! The owner and the guests stamp apart, so that neither can overwrite the other's news.
struct SharedDirectory::State {
    uint64_t owner_stamp = 0;
    uint64_t guest_stamp = 0;
    CacheUsage usage;
};

namespace {

uint64_t NewStamp() {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>(1)(device);
}

} // namespace

SharedDirectory::Claim SharedDirectory::TryOwn(bool create) {
    const std::scoped_lock lock(mutex);
    Attach(create);
    if (!state_file) {
        return {};
    }
    const auto state = ReadState();
    if (!is_owner && state_file->TryLock()) {
        is_owner = true;
        ++term;
    }
    if (is_owner && state.owner_stamp == 0) {
        auto stamp = NewStamp();
        WriteState(offsetof(State, owner_stamp), BytesIn(stamp));
    }
    return {is_owner ? Standing::OWNER : Standing::GUEST, term, state.guest_stamp};
}

void SharedDirectory::Disown() {
    const std::scoped_lock lock(mutex);
    state_file.reset();
    is_owner = false;
}

bool SharedDirectory::IsTrusted() noexcept {
    const std::scoped_lock lock(mutex);
    return TryAttach();
}

std::filesystem::file_time_type SharedDirectory::ChangedAt() const noexcept {
    std::error_code ignored;
    return std::filesystem::last_write_time(path, ignored);
}

std::vector<CopyId> SharedDirectory::Files() {
    std::vector<CopyId> files;
    if (IsTrusted()) {
        TryOnDisk([&] {
            for (const auto &entry : std::filesystem::directory_iterator(path)) {
                if (const auto id = CopyId::Parse(entry.path().filename().native())) {
                    files.push_back(*id);
                }
            }
        });
    }
    return files;
}

std::optional<std::string> SharedDirectory::ReadNote(std::string_view name) {
    std::optional<std::string> text;
    TryOnDisk([&] {
        if (const auto file = IsTrusted() ? DiskFile::Open(path / (FileNameFor(name) + ".note")) : std::nullopt) {
            text.emplace(file->Status().st_size, '\0');
            text->resize(file->ReadAt(0, std::as_writable_bytes(std::span(*text))));
        }
    });
    return text;
}

void SharedDirectory::WriteNote(std::string_view name, std::string_view text) const {
    const auto note = path / (FileNameFor(name) + ".note");
    const auto draft = path / "draft";
    std::filesystem::remove(text.empty() ? note : draft);
    if (!text.empty()) {
        DiskFile::Create(draft).WriteAt(0, std::as_bytes(std::span(text)));
        std::filesystem::rename(draft, note);
    }
}

uint64_t SharedDirectory::Epoch() noexcept {
    const std::scoped_lock lock(mutex);
    const auto state = TryAttach() ? ReadState() : State{};
    return state.owner_stamp ^ state.guest_stamp;
}

void SharedDirectory::AdvanceEpoch() noexcept {
    const std::scoped_lock lock(mutex);
    if (TryAttach()) {
        auto stamp = is_owner ? ReadState().owner_stamp + 1 : NewStamp();
        WriteState(is_owner ? offsetof(State, owner_stamp) : offsetof(State, guest_stamp), BytesIn(stamp));
    }
}

CacheUsage SharedDirectory::PublishedUsage() noexcept {
    const std::scoped_lock lock(mutex);
    return TryAttach() ? ReadState().usage : CacheUsage{};
}

void SharedDirectory::PublishUsage(CacheUsage usage) noexcept {
    const std::scoped_lock lock(mutex);
    if (is_owner) {
        WriteState(offsetof(State, usage), BytesIn(usage));
    }
}

void SharedDirectory::Attach(bool create) {
    if (is_allowed && !is_allowed()) {
        state_file.reset();
        is_owner = false;
        throw std::system_error(EPERM, std::generic_category(), "DuckDB's access settings forbid it");
    }
    const auto state_path = path / "state";
    struct stat status{};
    if (state_file && stat(state_path.c_str(), &status) == 0 && status.st_ino == state_status.st_ino &&
        status.st_dev == state_status.st_dev) {
        return;
    }
    state_file.reset();
    is_owner = false;
    if (!FindPrivateDirectory(path, create)) {
        return;
    }
    auto file = DiskFile::Open(state_path);
    if (!file && create) {
        file = DiskFile::Create(state_path);
    }
    if (file) {
        state_status = file->Status();
        state_file = std::move(file);
    }
}

bool SharedDirectory::TryAttach() noexcept {
    try {
        Attach(false);
        return state_file.has_value();
    } catch (const std::exception &) {
        return false;
    }
}

SharedDirectory::State SharedDirectory::ReadState() const noexcept {
    State state;
    state_file->ReadAt(0, BytesIn(state));
    return state;
}

void SharedDirectory::WriteState(size_t offset, std::span<const std::byte> bytes) const noexcept {
    TryOnDisk([&] { state_file->WriteAt(offset, bytes); });
}

} // namespace stoker
