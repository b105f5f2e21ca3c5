#pragma once

#include "executor/lookup/data_file.hpp"
#include "executor/lookup/index/row_order.hpp"
#include "executor/lookup/index/run_writer.hpp"
#include "executor/lookup/table_shape.hpp"

#include <deque>

namespace stoker {

//! Reads the keys of new files. Its arguments must outlive it.
class KeyReader {
public:
    KeyReader(TableReader &reader, const TableShape &shape, uint64_t expected_keys, const Space &space)
        : reader(reader), shape(shape), space(space), writer(expected_keys, space, reader.check_stop) {}

    //! A later transaction would see other inlined rows, so those are read with their keys, and kept in `file`.
    std::shared_ptr<const FileKeys> Read(DataFile &file);
    [[nodiscard]] KeyIndex::Runs Finish() { return std::move(writer).Finish(); }

    //! Those among the files so far. It looks for both kinds only where row ids alone pick the row of a key.
    std::deque<RenumberedFile> renumbered;
    //! Those whose rows have brought their ids along from other files.
    std::vector<const FileKeys *> carried;

private:
    //! The key's columns, then the row id if the shape needs it.
    void Add(duckdb::DataChunk &chunk, FileKeys &file);
    void AppendRowIds(std::span<const int64_t> ids, FileKeys &file);
    void NoteCommits(duckdb::DataChunk &chunk, bool is_first);
    void ReadInlined(DataFile &file, FileKeys &keys);

    TableReader &reader;
    const TableShape &shape;
    const Space &space;
    RunWriter writer;
    //! Empty files too, which the writer still points to.
    std::vector<std::shared_ptr<FileKeys>> files;
    //! Of the file that is being read, once its ids have stopped counting up.
    std::unique_ptr<Draft> row_ids;
    size_t row_id_capacity = 0;
};

} // namespace stoker
