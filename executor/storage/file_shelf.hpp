#pragma once

#include "executor/storage/file_draft.hpp"

#include <chrono>

namespace stoker {

//! Both parts may be any text. Files with equal keys must be equally good, whichever process made them.
struct ShelfKey {
    //! Groups the files that are counted and removed together.
    std::string folder;
    std::string name;
};

//! A private directory of SealedFiles, which outlive the process. Every process of the user may read and add to it.
//! Files that no process has open give way when the disk is short, the least recently used first. Thread-safe.
class FileShelf {
public:
    //! Touches no disk. When the disk fills, `let_go` is asked to close one file, and returns false if it has none.
    //! It is never called from a method of this class.
    explicit FileShelf(std::filesystem::path root, std::function<bool()> let_go = {},
                       ProcessBudget &budget = ProcessBudget::Get());

    //! Null if there is no good file. Throws OverBudget if it cannot be mapped.
    [[nodiscard]] std::shared_ptr<const SealedFile> Open(const ShelfKey &key) const;
    //! Throws OverBudget, or std::system_error if the disk refuses.
    [[nodiscard]] FileDraft Begin(const ShelfKey &key, uint64_t size_bytes);

    //! Whoever has a removed file open keeps its bytes. A failing disk makes none of the rest throw.
    void Remove(const ShelfKey &key) const;
    void RemoveFolder(std::string_view folder) const;

    //! These list the directory. Those that remove also take the drafts of processes that have died.
    [[nodiscard]] uint64_t DiskBytes(std::string_view folder) const;
    //! Removes files that no process has open, until the folder is within the limit. Returns what is left.
    uint64_t Trim(std::string_view folder, uint64_t limit_bytes) const;
    //! Removes the folder's other files, unless a process has them open.
    void RemoveAllBut(std::string_view folder, const std::vector<std::string> &kept_names) const;
    //! In all folders.
    void RemoveUnusedFor(std::chrono::seconds age) const;

private:
    [[nodiscard]] std::filesystem::path PathOf(std::string_view folder) const;
    [[nodiscard]] uint64_t HeldBytes();
    void GiveWay(uint64_t size_bytes, bool is_urgent);

    const std::filesystem::path root;
    const std::function<bool()> let_go;
    ProcessBudget &budget;
    //! The last count of the whole shelf, and when it goes out of date.
    std::atomic<uint64_t> held_bytes = 0;
    std::atomic<std::chrono::steady_clock::time_point> recount_at;
    //! Last, since the budget calls on the rest.
    const DiskBudget::Tenancy tenancy;
};

} // namespace stoker
