#pragma once

#include "executor/lookup/index/key_index.hpp"

namespace stoker {

//! Turns the keys of new data files into runs, through a buffer that fits the memory limit.
class RunWriter {
public:
    //! `expected_keys` only sizes the buffer. The other two must outlive this.
    RunWriter(uint64_t expected_keys, const Space &space, const CheckStop &check_stop);
    RunWriter(const RunWriter &) = delete;
    //! Removes the files of a build that did not finish, which no version would ever sweep.
    ~RunWriter();

    //! The file must outlive this, and have the id of each row before that row is added.
    void BeginFile(const FileKeys &file);
    void Add(uint64_t hash, uint32_t row) {
        if (count == capacity) {
            Flush();
        }
        buffer.As<KeyEntry>()[count++] = {hash, static_cast<uint32_t>(files.size() - 1), row};
    }
    [[nodiscard]] KeyIndex::Runs Finish() &&;

private:
    void Flush();

    const Space &space;
    const CheckStop &check_stop;
    const size_t capacity;
    Region buffer;
    size_t count = 0;
    std::vector<const FileKeys *> files;
    KeyIndex::Runs runs;
};

} // namespace stoker
