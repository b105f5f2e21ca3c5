#include "executor/host/compat/driven_scan.hpp"

#include <duckdb/common/multi_file/multi_file_states.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/parallel/thread_context.hpp>

namespace stoker {
namespace {

void SkipUnwanted(duckdb::MultiFileGlobalState &state, const DrivenScan &scan) {
    for (duckdb::OpenFileInfo file; state.file_list.Scan(state.file_list_scan, file);) {
        auto &reader = state.readers.emplace_back(duckdb::make_uniq<duckdb::MultiFileReaderData>(file));
        if (!scan.is_wanted(file)) {
            reader->file_state = duckdb::MultiFileFileState::SKIPPED;
        }
    }
}

} // namespace

void Drive(duckdb::ClientContext &context, const DrivenScan &scan,
           const std::function<void(duckdb::DataChunk &)> &consume) {
    auto &bound = scan.bind_data.Cast<duckdb::MultiFileBindData>();
    duckdb::vector<duckdb::LogicalType> types;
    for (const auto column : scan.columns) {
        types.push_back(duckdb::IsVirtualColumn(column) ? duckdb::LogicalType::BIGINT : bound.types[column]);
    }
    if (scan.is_wanted) {
        bound.initial_reader.reset();
        bound.union_readers.clear();
    }
    duckdb::ThreadContext thread(context);
    duckdb::ExecutionContext execution(context, thread, nullptr);
    duckdb::TableFunctionInitInput init(&bound, scan.columns, {}, scan.filters);
    const auto global_state = scan.function.init_global(context, init);
    if (scan.is_wanted) {
        SkipUnwanted(static_cast<duckdb::MultiFileGlobalState &>(*global_state), scan);
    }
    const auto local_state = scan.function.init_local(execution, init, global_state.get());
    duckdb::DataChunk chunk;
    chunk.Initialize(context, types);
    while (true) {
        if (context.IsInterrupted()) {
            throw duckdb::InterruptException();
        }
        chunk.Reset();
        duckdb::TableFunctionInput input(&bound, local_state.get(), global_state.get());
        scan.function.function(context, input, chunk);
        if (chunk.size() == 0) {
            return;
        }
        consume(chunk);
    }
}

} // namespace stoker
