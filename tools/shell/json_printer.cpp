#include "common/json.hpp"
#include "executor/plugin/value_text.hpp"
#include "tools/shell/result_printer.hpp"

namespace stoker::shell {
namespace {

using duckdb::LogicalTypeId;

//! Numbers keep all their digits. JSON has no NaN or infinity, so those are strings.
std::string ScalarAsJson(const duckdb::LogicalType &type, const std::string &text) {
    const bool may_be_bare = type.IsNumeric() || type.id() == LogicalTypeId::BOOLEAN || type.IsJSONType();
    return may_be_bare && nlohmann::json::accept(text) ? text : DumpJson(text);
}

std::string ValueAsJson(duckdb::ClientContext &context, const duckdb::Value &value) {
    if (value.IsNull()) {
        return "null";
    }
    const auto &type = value.type();
    const auto as_text = [&](const duckdb::Value &scalar) {
        return scalar.CastAs(context, duckdb::LogicalType::VARCHAR).GetValue<std::string>();
    };
    std::vector<std::string> parts;
    const auto add_member = [&](const std::string &name, const duckdb::Value &member) {
        parts.push_back(DumpJson(name) + ':' + ValueAsJson(context, member));
    };
    const auto as_array = [&](const duckdb::vector<duckdb::Value> &elements) {
        for (const auto &element : elements) {
            parts.push_back(ValueAsJson(context, element));
        }
        return fmt::format("[{}]", fmt::join(parts, ","));
    };
    switch (type.id()) {
    case LogicalTypeId::LIST:
        return as_array(duckdb::ListValue::GetChildren(value));
    case LogicalTypeId::ARRAY:
        return as_array(duckdb::ArrayValue::GetChildren(value));
    case LogicalTypeId::UNION:
        return ValueAsJson(context, duckdb::UnionValue::GetValue(value));
    case LogicalTypeId::STRUCT:
        if (duckdb::StructType::IsUnnamed(type)) {
            return as_array(duckdb::StructValue::GetChildren(value));
        }
        for (const auto &field : duckdb::StructValue::GetChildren(value)) {
            add_member(duckdb::StructType::GetChildName(type, parts.size()), field);
        }
        return fmt::format("{{{}}}", fmt::join(parts, ","));
    case LogicalTypeId::MAP:
        for (const auto &entry : duckdb::MapValue::GetChildren(value)) {
            const auto &pair = duckdb::StructValue::GetChildren(entry);
            add_member(as_text(pair[0]), pair[1]);
        }
        return fmt::format("{{{}}}", fmt::join(parts, ","));
    default:
        return ScalarAsJson(type, as_text(value));
    }
}

//! An array of objects, one a line.
class JsonPrinter final : public ResultPrinter {
public:
    explicit JsonPrinter(const ResultHeading &heading) : heading(heading) {
        auto names = heading.names;
        duckdb::QueryResult::DeduplicateColumns(names);
        for (const auto &name : names) {
            keys.push_back((keys.empty() ? "{" : ",") + DumpJson(name) + ':');
        }
    }

    void Add(duckdb::DataChunk &chunk) override {
        const auto rows = RowsAsText(heading.context, chunk);
        std::string text;
        for (size_t row = 0; row < rows.size(); row++) {
            text += std::exchange(is_open, true) ? ",\n" : "[";
            for (size_t column = 0; column < keys.size(); column++) {
                const auto &type = heading.types[column];
                const auto &value = rows[row][column];
                text += keys[column];
                text += !value            ? "null"
                        : type.IsNested() ? ValueAsJson(heading.context, chunk.GetValue(column, row))
                                          : ScalarAsJson(type, *value);
            }
            text += '}';
        }
        PrintRows(text);
    }

    void Finish() override { PrintRows(is_open ? "]\n" : "[]\n"); }

private:
    const ResultHeading &heading;
    std::vector<std::string> keys;
    bool is_open = false;
};

} // namespace

std::unique_ptr<ResultPrinter> MakeJsonPrinter(const ResultHeading &heading) {
    return std::make_unique<JsonPrinter>(heading);
}

} // namespace stoker::shell
