#include "executor/lookup/index/run_writer.hpp"

#include "executor/storage/file_shelf.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace stoker {
namespace {

//! Past this, the sort's scattered writes miss the cache, and merging is faster.
constexpr uint64_t MAX_BUFFERED_KEYS = 1 << 20;

size_t BufferCapacity(uint64_t expected_keys, const Space &space) {
    const auto affordable = space.max_memory_bytes / 4 / sizeof(KeyEntry);
    return std::max<uint64_t>(1, std::min({expected_keys, affordable, MAX_BUFFERED_KEYS}));
}

} // namespace

RunWriter::RunWriter(uint64_t expected_keys, const Space &space, const CheckStop &check_stop)
    : space(space), check_stop(check_stop), capacity(BufferCapacity(expected_keys, space)),
      buffer(space.InMemory(capacity * sizeof(KeyEntry))) {}

RunWriter::~RunWriter() {
    for (const auto &run : runs) {
        if (run->IsOnDisk()) {
            space.shelf->Remove({space.folder, run->Name()});
        }
    }
}

void RunWriter::BeginFile(const FileKeys &file) {
    files.push_back(&file);
}

void RunWriter::Flush() {
    std::vector<uint32_t> same_places(files.size());
    std::iota(same_places.begin(), same_places.end(), 0);
    const KeyRun::Input input{{buffer.As<KeyEntry>(), count}, same_places};
    runs.push_back(std::make_shared<const KeyRun>(std::span(&input, 1), files, count, space, check_stop));
    count = 0;
    files.erase(files.begin(), files.end() - 1);
}

KeyIndex::Runs RunWriter::Finish() && {
    if (count > 0) {
        Flush();
    }
    return std::exchange(runs, {});
}

} // namespace stoker
