#pragma once

#include "tools/shell/output_mode.hpp"

#include <duckdb.hpp>

namespace stoker::shell {

//! Prints one result on standard output, a chunk at a time.
class ResultPrinter {
public:
    virtual ~ResultPrinter() = default;

    virtual void Add(duckdb::DataChunk &chunk) = 0;
    //! Not called if the statement fails.
    virtual void Finish() = 0;

protected:
    //! Takes the progress bar out of the way first.
    static void PrintRows(std::string_view text);
};

//! What a printer is told before the first row. It outlives the printer.
struct ResultHeading {
    duckdb::ClientContext &context;
    duckdb::vector<std::string> names;
    duckdb::vector<duckdb::LogicalType> types;
};

std::unique_ptr<ResultPrinter> MakeLinePrinter(const ResultHeading &heading);
std::unique_ptr<ResultPrinter> MakeCsvPrinter(const ResultHeading &heading);
std::unique_ptr<ResultPrinter> MakeJsonPrinter(const ResultHeading &heading);
//! Values from `first_column` on, between tabs, with no header and no quoting.
std::unique_ptr<ResultPrinter> MakeRawPrinter(const ResultHeading &heading, size_t first_column = 0);
//! A terminal gets the first and last `max_rows` in all. With `wide_as_lines`, a few rows that would lose columns there
//! are printed one field a line.
std::unique_ptr<ResultPrinter> MakeBoxPrinter(const ResultHeading &heading, size_t max_rows, bool wide_as_lines);

//! Reads the result to its end, or until a signal arrives. Throws Error if the statement fails on the way.
void PrintResult(duckdb::ClientContext &context, duckdb::QueryResult &result, OutputMode mode, size_t max_rows);

} // namespace stoker::shell
