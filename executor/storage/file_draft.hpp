#pragma once

#include "executor/storage/sealed_file.hpp"

namespace stoker {

//! A SealedFile in the making, which starts as zeros. Nobody else sees it, and it is removed unless it is sealed.
//! Threads may write to its bytes at once, but not call its methods. They throw OverBudget, or std::system_error.
class FileDraft {
public:
    //! It will be `directory / id.Name()`.
    FileDraft(const std::filesystem::path &directory, CopyId id, uint64_t size_bytes, ProcessBudget &budget);

    //! They start at a page.
    [[nodiscard]] std::span<std::byte> Bytes() const { return mapping.Bytes().first(size_bytes); }
    //! Keeps the bytes, but may move them. If it throws, the draft is as it was.
    void Resize(uint64_t new_size_bytes);
    //! Takes the place of any file of that name. The bytes stay where they are, and count as verified.
    [[nodiscard]] std::shared_ptr<const SealedFile> Seal() &&;

private:
    struct Remover {
        void operator()(const std::filesystem::path *path) const;
    };

    //! Returns the file's new length.
    uint64_t Allocate(uint64_t content_bytes);

    ProcessBudget &budget;
    const CopyId id;
    std::unique_ptr<const std::filesystem::path, Remover> path;
    BudgetShare descriptor;
    DiskFile file;
    uint64_t size_bytes;
    Mapping mapping;
};

} // namespace stoker
