#include "tools/shell/result_printer.hpp"
#include "tools/shell/terminal.hpp"

#include <duckdb/common/box_renderer.hpp>
#include <duckdb/common/types/column/column_data_collection.hpp>

namespace stoker::shell {
namespace {

//! A box needs its widths before its first row. A file or pipe gets every row, so it gets a box for each this many.
constexpr size_t PAGE_ROWS = 100'000;
constexpr size_t MAX_FIELDS_AS_LINES = 100;
constexpr size_t UNLIMITED = std::numeric_limits<int32_t>::max();
constexpr size_t CELL_PADDING = 3;

class StyledBox final : public duckdb::BaseResultRenderer {
public:
    void RenderLayout(const std::string &part) override { Append(Style::DIM, part); }
    void RenderColumnName(const std::string &part) override { Append(Style::BOLD, part); }
    void RenderType(const std::string &part) override { Append(Style::DIM, part); }
    void RenderValue(const std::string &part, const duckdb::LogicalType &) override { text += part; }
    void RenderNull(const std::string &part, const duckdb::LogicalType &) override { Append(Style::DIM, part); }
    void RenderFooter(const std::string &part) override { Append(Style::DIM, part); }

    std::string text;

private:
    void Append(Style style, const std::string &part) {
        text += on_terminal && part.find_first_not_of(" \n") != std::string::npos ? Styled(stdout, style, part) : part;
    }

    bool on_terminal = IsTerminal(stdout);
};

class BoxPrinter final : public ResultPrinter {
public:
    BoxPrinter(const ResultHeading &heading, size_t max_rows, bool wide_as_lines)
        : heading(heading), rows(heading.context, heading.types), wide_as_lines(wide_as_lines) {
        config.max_rows = on_terminal ? max_rows : UNLIMITED;
        config.max_width = on_terminal ? TerminalWidth(stdout) : UNLIMITED;
    }

    void Add(duckdb::DataChunk &chunk) override {
        if (!on_terminal && rows.Count() >= PAGE_ROWS) {
            PrintBox();
            rows.Reset();
        }
        rows.Append(chunk);
    }

    void Finish() override {
        if (!ReadsBetterAsLines()) {
            PrintBox();
            return;
        }
        const auto lines = MakeLinePrinter(heading);
        for (auto &chunk : rows.Chunks()) {
            lines->Add(chunk);
        }
        lines->Finish();
    }

private:
    [[nodiscard]] bool ReadsBetterAsLines() const {
        size_t header_width = 1;
        for (size_t column = 0; column < heading.names.size(); column++) {
            const auto type = heading.types[column].IsNested() ? "" : heading.types[column].ToString();
            header_width += std::max(heading.names[column].size(), type.size()) + CELL_PADDING;
        }
        const size_t fields = rows.Count() * rows.ColumnCount();
        return wide_as_lines && header_width > config.max_width && fields > 0 && fields <= MAX_FIELDS_AS_LINES;
    }

    void PrintBox() {
        StyledBox box;
        duckdb::BoxRenderer(config).Render(heading.context, heading.names, rows, box);
        PrintRows(box.text);
    }

    const ResultHeading &heading;
    duckdb::ColumnDataCollection rows;
    duckdb::BoxRendererConfig config;
    bool wide_as_lines;
    bool on_terminal = IsTerminal(stdout);
};

} // namespace

std::unique_ptr<ResultPrinter> MakeBoxPrinter(const ResultHeading &heading, size_t max_rows, bool wide_as_lines) {
    return std::make_unique<BoxPrinter>(heading, max_rows, wide_as_lines);
}

} // namespace stoker::shell
