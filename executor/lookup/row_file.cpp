#include "executor/lookup/row_file.hpp"

#include "executor/storage/sealed_file.hpp"

#include <algorithm>

namespace stoker {

bool RowFile::IsSound(RowPointer row, const RowLayout &layout) const {
    return is_verified || layout.IsSound(row, [this](const uint8_t *first, size_t size_bytes) {
        return region.File()->Verify(first - FirstRow(), size_bytes);
    });
}

RowWriter::RowWriter(std::unique_ptr<Draft> draft, size_t row_count, const RowLayout &layout)
    : draft(std::move(draft)), row_count(row_count), layout(layout) {}

void RowWriter::Append(duckdb::DataChunk &chunk) {
    if (chunk.size() > row_count - appended) {
        throw duckdb::IOException("a data file has more rows than when its keys were read");
    }
    const auto rows_bytes = row_count * layout.Width();
    const auto needed = overflow_bytes + layout.OverflowBytes(chunk);
    if (needed > overflow_capacity) {
        // Room for the rest at the rate so far wastes little of a hard limit, and doubling bounds a wrong guess.
        const auto rows_so_far = appended + chunk.size();
        const auto rest = (needed / rows_so_far + 1) * (row_count - rows_so_far);
        overflow_capacity = needed + std::min(rest + rest / 16, needed);
        draft->Resize(rows_bytes + overflow_capacity);
    }
    layout.Write(chunk, draft->Bytes() + appended * layout.Width(), draft->Bytes() + rows_bytes + overflow_bytes);
    appended += chunk.size();
    overflow_bytes = needed;
}

std::shared_ptr<const RowFile> RowWriter::Finish() && {
    if (appended < row_count) {
        throw duckdb::IOException("a data file has fewer rows than when its keys were read");
    }
    if (overflow_bytes < overflow_capacity) {
        draft->Resize(row_count * layout.Width() + overflow_bytes);
    }
    return std::make_shared<const RowFile>(draft->Finish(), true);
}

} // namespace stoker
