#include "tools/shell/result_printer.hpp"

#include "executor/host/errors.hpp"
#include "executor/plugin/engine.hpp"
#include "tools/shell/progress_bar.hpp"
#include "tools/shell/signals.hpp"
#include "tools/shell/terminal.hpp"

#include <duckdb/execution/executor.hpp>

namespace stoker::shell {
namespace {

std::unique_ptr<ResultPrinter> MakePrinter(const ResultHeading &heading, OutputMode mode, size_t max_rows) {
    // DuckDB's plans are drawings already.
    const bool is_drawing = heading.names.size() == 2 && heading.names[1] == "explain_value";
    switch (mode) {
    case OutputMode::AUTO:
    case OutputMode::BOX:
        return is_drawing ? MakeRawPrinter(heading, 1) : MakeBoxPrinter(heading, max_rows, mode == OutputMode::AUTO);
    case OutputMode::LINE:
        return is_drawing ? MakeRawPrinter(heading, 1) : MakeLinePrinter(heading);
    case OutputMode::CSV:
        return MakeCsvPrinter(heading);
    case OutputMode::JSON:
        return MakeJsonPrinter(heading);
    case OutputMode::RAW:
        break;
    }
    return MakeRawPrinter(heading);
}

//! DuckDB's threads stop each other after an error by interrupting, and a Fetch that waits would report only that.
void AwaitChunk(duckdb::StreamQueryResult &stream) {
    try {
        for (auto state = stream.ExecuteTask(); !duckdb::StreamQueryResult::IsChunkReady(state);
             state = stream.ExecuteTask()) {
            if (state == duckdb::StreamExecutionResult::BLOCKED) {
                stream.WaitForTask();
            }
        }
    } catch (const std::exception &error) {
        if (IsInterrupt(error) && stream.context->GetExecutor().HasError()) {
            throw Error(stream.context->GetExecutor().GetError().Message());
        }
        throw;
    }
}

void ThrowIfFailed(const duckdb::QueryResult &result) {
    if (result.HasError()) {
        throw Error(result.GetError());
    }
}

duckdb::unique_ptr<duckdb::DataChunk> NextChunk(duckdb::QueryResult &result) {
    if (result.type == duckdb::QueryResultType::STREAM_RESULT) {
        AwaitChunk(result.Cast<duckdb::StreamQueryResult>());
        ThrowIfFailed(result);
    }
    auto chunk = result.Fetch();
    ThrowIfFailed(result);
    return chunk;
}

} // namespace

void ResultPrinter::PrintRows(std::string_view text) {
    if (IsTerminal(stdout)) {
        HideProgress();
    }
    Print(text);
}

void PrintResult(duckdb::ClientContext &context, duckdb::QueryResult &result, OutputMode mode, size_t max_rows) {
    if (result.properties.return_type != duckdb::StatementReturnType::QUERY_RESULT) {
        // A streamed statement ends only once it has been read.
        while (NextChunk(result)) {
        }
        return;
    }
    const ResultHeading heading{context, result.names, result.types};
    const auto printer = MakePrinter(heading, mode, max_rows);
    while (const auto chunk = NextChunk(result)) {
        // Rows that are already computed would keep coming.
        if (Signals::Pending() != 0) {
            throw duckdb::InterruptException();
        }
        printer->Add(*chunk);
    }
    printer->Finish();
}

} // namespace stoker::shell
