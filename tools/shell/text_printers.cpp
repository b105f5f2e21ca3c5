#include "executor/plugin/value_text.hpp"
#include "tools/shell/result_printer.hpp"
#include "tools/shell/terminal.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace stoker::shell {
namespace {

//! Prints each chunk as it comes.
class RowPrinter : public ResultPrinter {
public:
    explicit RowPrinter(const ResultHeading &heading) : heading(heading) {}

    void Add(duckdb::DataChunk &chunk) final {
        for (const auto &row : RowsAsText(heading.context, chunk)) {
            Append(row);
            rows_printed++;
        }
        Finish();
    }

    void Finish() final { PrintRows(Defanged(stdout, std::exchange(text, {}))); }

protected:
    virtual void Append(const Result::Row &row) = 0;

    const ResultHeading &heading;
    std::string text;
    size_t rows_printed = 0;
};

class LinePrinter final : public RowPrinter {
public:
    explicit LinePrinter(const ResultHeading &heading) : RowPrinter(heading) {
        size_t width = 0;
        for (const auto &name : heading.names) {
            width = std::max(width, name.size());
        }
        for (const auto &name : heading.names) {
            labels.push_back(fmt::format("{:>{}} = ", name, width));
        }
        line_break = fmt::format("\n{:{}}", "", width + 3);
    }

private:
    void Append(const Result::Row &row) override {
        text += rows_printed > 0 ? "\n" : "";
        for (size_t column = 0; column < row.size(); column++) {
            text += labels[column] + boost::replace_all_copy(row[column].value_or("NULL"), "\n", line_break) + '\n';
        }
    }

    std::vector<std::string> labels;
    std::string line_break;
};

//! As DuckDB's COPY writes it: NULL is nothing, and the empty string is quoted.
class CsvPrinter final : public RowPrinter {
public:
    explicit CsvPrinter(const ResultHeading &heading) : RowPrinter(heading) {
        Append({heading.names.begin(), heading.names.end()});
    }

private:
    void Append(const Result::Row &row) override {
        for (const auto &value : row) {
            if (value && (value->empty() || value->find_first_of(",\"\r\n") != std::string::npos)) {
                text += '"' + boost::replace_all_copy(*value, "\"", "\"\"") + '"';
            } else if (value) {
                text += *value;
            }
            text += &value == &row.back() ? '\n' : ',';
        }
    }
};

class RawPrinter final : public RowPrinter {
public:
    RawPrinter(const ResultHeading &heading, size_t first_column) : RowPrinter(heading), first_column(first_column) {}

private:
    void Append(const Result::Row &row) override {
        for (size_t column = first_column; column < row.size(); column++) {
            text += row[column].value_or("NULL") + (column + 1 == row.size() ? '\n' : '\t');
        }
    }

    size_t first_column;
};

} // namespace

std::unique_ptr<ResultPrinter> MakeLinePrinter(const ResultHeading &heading) {
    return std::make_unique<LinePrinter>(heading);
}

std::unique_ptr<ResultPrinter> MakeCsvPrinter(const ResultHeading &heading) {
    return std::make_unique<CsvPrinter>(heading);
}

std::unique_ptr<ResultPrinter> MakeRawPrinter(const ResultHeading &heading, size_t first_column) {
    return std::make_unique<RawPrinter>(heading, first_column);
}

} // namespace stoker::shell
