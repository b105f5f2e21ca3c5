#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace stoker {

//! A part of a budget, which is given back when the last copy goes.
using BudgetShare = std::shared_ptr<void>;

struct DiskSpace {
    uint64_t device = 0;
    //! What is used and what is free, as `df` counts them. Zero if the file system does not say.
    uint64_t total_bytes = 0;
    uint64_t free_bytes = 0;
};

//! Measures the disk that holds `path`, or that would hold it once it is made.
DiskSpace MeasureDisk(const std::filesystem::path &path);

//! Keeps a tenth of each disk free of Stoker's disposable files, whoever fills it. Thread-safe.
class DiskBudget {
public:
    //! A directory of files that can be made again. Its functions are called on any thread, and must not throw.
    struct Tenant {
        std::filesystem::path directory;
        //! It is asked often, and may be an estimate.
        std::function<uint64_t()> held_bytes;
        //! Frees about that much, or what it can. If it is urgent, files that are in use go too.
        std::function<void(uint64_t size_bytes, bool is_urgent)> give_way;
    };

    //! Destroying it waits for a call of the tenant's functions that is under way.
    using Tenancy = std::shared_ptr<void>;

    explicit DiskBudget(std::function<DiskSpace(const std::filesystem::path &)> measure = MeasureDisk)
        : measure(std::move(measure)) {}

    [[nodiscard]] Tenancy Join(Tenant tenant);

    //! How much more may be written under `path`. It is negative while less than a tenth of the disk is free.
    [[nodiscard]] int64_t RoomBytes(const std::filesystem::path &path);
    //! Books room until the bytes are on the disk, where they count by themselves. It evicts nothing.
    [[nodiscard]] std::optional<BudgetShare> TryReserve(const std::filesystem::path &path, uint64_t size_bytes);
    //! If that much is not free, asks the disk's tenants that hold more than `larger_than_bytes` for unused files,
    //! the largest first. The caller must hold no lock that a tenant's functions take.
    void MakeRoom(const std::filesystem::path &path, uint64_t size_bytes, uint64_t larger_than_bytes = 0);
    //! Makes the tenants of the disk under `path` give way until a tenth of it is free. The same holds for locks.
    void Relieve(const std::filesystem::path &path);

private:
    struct Member;

    int64_t Room(const DiskSpace &space);
    void Free(const std::filesystem::path &path, uint64_t size_bytes, uint64_t larger_than_bytes, bool is_urgent);

    const std::function<DiskSpace(const std::filesystem::path &)> measure;
    //! Guards the two below, and is never held while a tenant is called.
    std::mutex mutex;
    std::vector<std::shared_ptr<Member>> members;
    std::map<uint64_t, uint64_t> booked_bytes_by_device;
};

} // namespace stoker
