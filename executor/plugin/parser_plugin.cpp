#include "executor/plugin/parser_plugin.hpp"

#include "analyzer/analyzer.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/host/compat/parser_overrides.hpp"
#include "executor/plugin/statement_function.hpp"
#include "parser/lookup_rewrite.hpp"
#include "parser/parser.hpp"
#include "parser/script.hpp"

#include <duckdb/common/exception/parser_exception.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/parser_extension.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>

namespace stoker {

namespace {

using Statements = duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>>;

//! DuckDB shows no error that an override returns in fallback mode, so ours are thrown.
[[noreturn]] void ThrowSyntaxError(const SqlError &error, std::string_view script, size_t statement_offset) {
    throw duckdb::Exception(duckdb::ExceptionType::PARSER, error.Render(script, statement_offset));
}

Statements ParseWithDuckDB(const std::string &text, const duckdb::ParserOptions &options) {
    duckdb::Parser parser(options);
    parser.ParseQuery(text);
    return std::move(parser.statements);
}

//! For text that is not in the script, where a position in the script would mislead.
Statements ParseGenerated(const std::string &text, const duckdb::ParserOptions &options) {
    try {
        return ParseWithDuckDB(text, options);
    } catch (const std::exception &exception) {
        duckdb::ErrorData error(exception);
        error.AddErrorLocation(text);
        throw duckdb::Exception(error.Type(), error.RawMessage());
    }
}

Statements ParseInPlace(const std::string &script, const ScriptStatement &place, const duckdb::ParserOptions &options) {
    try {
        return ParseWithDuckDB(std::string(place.TextIn(script)), options);
    } catch (const std::exception &exception) {
        if (const auto near_miss = DiagnoseNearMiss(place.TextIn(script))) {
            ThrowSyntaxError(*near_miss, script, place.offset);
        }
        duckdb::ErrorData error(exception);
        if (const auto position = error.ExtraInfo().find("position"); position != error.ExtraInfo().end()) {
            error.AddQueryLocation(place.offset + std::stoull(position->second));
        }
        error.Throw();
    }
}

Statements ExplainRewrite(std::string_view query, const duckdb::ParserOptions &options) {
    auto statements =
        ParseGenerated(fmt::format("FROM system.main.{}({})", EXPLAIN_REWRITE_FUNCTION, QuoteString(query)), options);
    // Else an error in the query would point at this call.
    statements[0]->Cast<duckdb::SelectStatement>().node->Cast<duckdb::SelectNode>().from_table->query_location = {};
    return statements;
}

Statements ParseOne(const std::shared_ptr<const std::string> &script, const ScriptStatement &place,
                    const duckdb::ParserOptions &options) {
    const auto text = place.TextIn(*script);
    if (!place.is_ours) {
        const auto rewritten = RewriteLookupJoins(text);
        return rewritten ? ParseGenerated(*rewritten, options) : ParseInPlace(*script, place, options);
    }
    if (const auto offset = ExplainedRewriteOffset(text)) {
        // For a syntax error to show its place in the script.
        ParseOne(script, {place.offset + *offset, place.length - *offset}, options);
        return ExplainRewrite(text.substr(*offset), options);
    }
    auto statement = ParseStatement(text);
    if (const auto *show = std::get_if<ast::ShowStatement>(&statement.body); show && !statement.explain) {
        return ParseGenerated(ShowQuery(*show), options);
    }
    Statements statements;
    statements.push_back(WrapStatement(std::move(statement), script, place));
    return statements;
}

bool NeedsUs(const std::string &script) {
    try {
        return HasStatementOfOurs(script) || RewriteLookupJoins(script);
    } catch (const SqlError &) {
        return true;
    }
}

duckdb::ParserOverrideResult ParseScript(duckdb::ParserExtensionInfo *, const std::string &text,
                                         duckdb::ParserOptions &options) {
    if (!NeedsUs(text)) {
        return duckdb::ParserOverrideResult();
    }
    // The parts that go back to DuckDB must not come here again, but other extensions' statements still parse.
    auto part_options = options;
    part_options.parser_override_setting = duckdb::AllowParserOverride::DEFAULT_OVERRIDE;
    const auto script = std::make_shared<const std::string>(text);
    Statements statements;
    for (const auto &place : SplitScript(text)) {
        try {
            std::ranges::move(ParseOne(script, place, part_options), std::back_inserter(statements));
        } catch (const SqlError &error) {
            ThrowSyntaxError(error, text, place.offset);
        }
    }
    return duckdb::ParserOverrideResult(std::move(statements));
}

//! DuckDB calls this with a statement that it could not parse.
duckdb::ParserExtensionParseResult ExplainRefusal(duckdb::ParserExtensionInfo *, const std::string &text) {
    const auto places = SplitScript(text);
    if (places.empty()) {
        return {};
    }
    const auto statement = places.front().TextIn(text);
    if (places.front().is_ours) {
        return duckdb::ParserExtensionParseResult(
            "Stoker's statements are switched off. Run: SET allow_parser_override_extension = 'fallback'");
    }
    const auto near_miss = DiagnoseNearMiss(statement);
    return near_miss ? duckdb::ParserExtensionParseResult(near_miss->Render(statement))
                     : duckdb::ParserExtensionParseResult();
}

} // namespace

void RegisterParser(duckdb::ExtensionLoader &loader) {
    auto &database = loader.GetDatabaseInstance();
    auto &config = duckdb::DBConfig::GetConfig(database);
    const std::string setting = "allow_parser_override_extension";
    duckdb::Value mode;
    if (!database.TryGetCurrentSetting(setting, mode) || duckdb::StringUtil::CIEquals(mode.ToString(), "default")) {
        KeepOtherOverridesAsleep(database, ParseScript);
        config.SetOptionByName(setting, duckdb::Value("fallback"));
    }
    duckdb::ParserExtension extension;
    extension.parser_override = ParseScript;
    extension.parse_function = ExplainRefusal;
    duckdb::ParserExtension::Register(config, std::move(extension));
}

} // namespace stoker
