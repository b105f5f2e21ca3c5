#include "analyzer/warmup/job_tables.hpp"

#include "analyzer/plan.hpp"
#include "analyzer/warmup/lake_inventory.hpp"
#include "catalog/warmup/group_definition.hpp"
#include "catalog/warmup/job_scope.hpp"
#include "common/sql_text.hpp"
#include "common/units.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace stoker {
namespace {

constexpr size_t MAX_EXPLAINED_TABLES = 100;

struct ChosenTable {
    const AttachedLake &lake;
    const LakeName &name;

    [[nodiscard]] TableRef Ref() const {
        return {lake.is_polled ? lake.id : LakeDatabaseId(lake.id), lake.alias, name.schema, name.name};
    }
};

std::vector<ChosenTable> Choose(const JobDefinition &job, LakeInventory &inventory) {
    std::vector<ChosenTable> chosen;
    for (const auto &lake : inventory.Lakes()) {
        for (const LakeName *name : ChosenTables(job, lake.Identity(), lake.names)) {
            chosen.push_back({lake, *name});
        }
    }
    return chosen;
}

TableFilter ResolveFilter(const ast::CreateWarmUpJob &statement) {
    if (statement.rules.size() > TableFilter::MAX_RULES) {
        throw SqlError(statement.rules[TableFilter::MAX_RULES].pattern.span,
                       "ON TABLES can have at most {} rules, and this has {}", TableFilter::MAX_RULES,
                       statement.rules.size());
    }
    std::vector<TablePattern> includes;
    std::vector<TablePattern> excludes;
    SourceSpan at_fault;
    try {
        for (const auto &rule : statement.rules) {
            at_fault = rule.pattern.span;
            (rule.include ? includes : excludes).push_back(TablePattern::Parse(rule.pattern.text));
        }
        at_fault = statement.rules_span;
        if (includes.empty()) {
            throw SqlError("ON TABLES needs at least one INCLUDE. Add INCLUDE '*.*' to start from every table");
        }
        return TableFilter::Canonical(std::move(includes), std::move(excludes));
    } catch (const SqlError &error) {
        throw SqlError(at_fault, "{}", error.what());
    }
}

//! The keys and values that a table's files have are all that shows whether a PARTITION clause is a slip.
void CheckPartition(const ast::WarmUpTable &item, const JobTable &resolved, bool must_hold_files,
                    const AnalysisContext &context) {
    const TableRef &table = resolved.table;
    PartitionValues known;
    for (const auto &chosen : Choose({.tables = {{table}}}, context.environment.lakes)) {
        known = context.environment.lakes.PartitionsOf(chosen.lake, chosen.name.id);
    }
    if (known.empty() && must_hold_files) {
        throw SqlError(item.name.span, "{} has no partitioned files. Leave out PARTITION", table.Display());
    }
    for (const auto &[column, value] : item.partition) {
        const auto key = known.find(FoldCase(column.text));
        if (key == known.end() && !known.empty()) {
            throw SqlError(column.span, "{} is not partitioned by \"{}\", but by {}", table.Display(), column.text,
                           fmt::join(std::views::keys(known), ", "));
        }
        if (must_hold_files && !key->second.contains(resolved.partition.at(key->first))) {
            std::vector<std::string> values;
            for (const auto &candidate : key->second) {
                values.push_back(candidate.value_or("NULL"));
            }
            throw SqlError(value ? value->span : column.span, "{} has no partition where {} is {}{}", table.Display(),
                           column.text, value ? QuoteString(value->text) : "NULL",
                           value ? DidYouMean(value->text, values) : "");
        }
    }
}

//! What to add to "no table matches".
std::string AdviceForNoMatch(const ast::CreateWarmUpJob &statement, const TableFilter &filter,
                             LakeInventory &inventory) {
    if (inventory.Lakes().empty()) {
        return "No lake is attached.";
    }
    if (filter.Includes().empty() ||
        !Choose({.filter = TableFilter::Canonical(filter.Includes(), {})}, inventory).empty()) {
        return "All that is included is also excluded.";
    }
    const std::string &typed = std::ranges::find_if(statement.rules, &ast::FilterRule::include)->pattern.text;
    const TablePattern pattern = TablePattern::Parse(typed);
    const bool names_lake = pattern.lake.ToString() != "*";
    for (const auto &lake : inventory.Lakes()) {
        if (!names_lake && lake.is_polled && !lake.alias.empty() && inventory.Lakes().size() == 1) {
            return fmt::format("A pattern must name an Iceberg catalog, as in {}.", QuoteString(lake.alias + ".*.*"));
        }
        if (!names_lake && pattern.schema.IsLiteral() && pattern.schema.Matches(FoldCase(lake.alias))) {
            const TablePattern meant{pattern.schema, Glob::Literal("main"), pattern.table};
            return fmt::format("A pattern of two parts is schema.table. Did you mean {}?",
                               QuoteString(meant.ToString()));
        }
    }
    std::vector<std::string> names;
    for (const auto &[lake, name] : Choose({}, inventory)) {
        const Glob lake_part = names_lake ? Glob::Literal(lake.alias) : pattern.lake;
        names.push_back(TablePattern{lake_part, Glob::Literal(name.schema), Glob::Literal(name.name)}.ToString());
    }
    const auto nearest = ClosestMatch(typed, names);
    return nearest ? fmt::format("Did you mean {}?", QuoteString(*nearest)) : "system.lake_tables lists the names.";
}

TableRef ResolveGlob(const ast::Value &glob) {
    // A definition is stored and shown, and a query string may hold a key or a signature.
    const auto query = glob.text.find('?');
    if (glob.text.empty() || (query != std::string::npos && glob.text.find('=', query) != std::string::npos) ||
        (glob.text.starts_with("http") && glob.text.find('@') != std::string::npos)) {
        throw SqlError(glob.span,
                       "FILES takes a path or a glob with no credentials or parameters. Put those in a secret");
    }
    return GlobRef(glob.text);
}

std::string SizeText(const TableSize &size) {
    return fmt::format("{} bytes in {} file{}", size.bytes, size.files, size.files == 1 ? "" : "s");
}

} // namespace

TableRef ResolveLakeTable(const ast::QualifiedName &name, const AnalysisContext &context) {
    TableResolver &tables = context.environment.tables;
    const auto table = tables.FindTable(name.parts);
    if (!table) {
        throw SqlError(name.span, "no table is named \"{}\"{}", fmt::join(name.parts, "."),
                       tables.SuggestTable(name.parts));
    }
    if (table->is_view) {
        throw SqlError(name.span, "{} is a plain view, which has no files. Name the tables that it reads",
                       table->ref.Display());
    }
    if (const auto database = tables.FindDatabase(table->ref.database_id);
        !database || !(database->IsLake() || database->is_polled)) {
        throw SqlError(name.span, "{} is not in a lake, so it has no files to cache", table->ref.Display());
    }
    return table->ref;
}

void ResolveJobTables(const ast::CreateWarmUpJob &statement, const AnalysisContext &context, JobDefinition &job) {
    if (!statement.rules.empty()) {
        if (!statement.tables.empty()) {
            throw SqlError(statement.rules_span, "WITH TABLE and ON TABLES both choose tables. Use one of them");
        }
        job.filter = ResolveFilter(statement);
    }
    std::map<std::pair<std::string, PartitionChoice>, JobTable> sorted;
    for (const auto &item : statement.tables) {
        JobTable table{item.glob ? ResolveGlob(*item.glob) : ResolveLakeTable(item.name, context)};
        for (const auto &[column, value] : item.partition) {
            const auto text = value ? context.environment.lakes.SpellPartition(table.table, FoldCase(column.text),
                                                                               value->text, context.session)
                                    : std::nullopt;
            if (value && !text) {
                throw SqlError(value->span, "\"{}\" of {} cannot have the value {}", column.text, table.table.Display(),
                               QuoteString(value->text));
            }
            if (!table.partition.emplace(FoldCase(column.text), text).second) {
                throw SqlError(column.span, "PARTITION names \"{}\" twice. For two partitions, list the table twice",
                               column.text);
            }
        }
        if (!item.partition.empty()) {
            context.environment.lakes.Poll({.target = job.target, .tables = {table}, .force = job.force});
            CheckPartition(item, table, job.mode == SyncMode::ONCE && !job.force, context);
        }
        sorted.emplace(std::pair(table.table.Key(), table.partition), table);
    }
    for (auto &[key, table] : sorted) {
        job.tables.push_back(std::move(table));
    }
}

void CheckJobTables(const ast::CreateWarmUpJob &statement, const JobDefinition &job, const AnalysisContext &context,
                    Plan &plan) {
    if (job.CopiesHotFiles()) {
        return;
    }
    LakeInventory &inventory = context.environment.lakes;
    inventory.Poll(job);
    const auto chosen = Choose(job, inventory);
    for (const auto &item : statement.tables) {
        const auto has_files = [&](const ChosenTable &table) {
            return table.Ref() == GlobRef(item.glob->text) &&
                   inventory.SizeOf(table.lake, table.name.id, {{}}).files > 0;
        };
        if (item.glob && !job.force && std::ranges::none_of(chosen, has_files)) {
            throw SqlError(item.glob->span, "no file matches this. To create the job anyway, add FORCE");
        }
    }
    if (job.filter && chosen.empty() && !job.force) {
        throw SqlError(statement.rules_span, "no table matches these rules. {} To create the job anyway, add FORCE",
                       AdviceForNoMatch(statement, *job.filter, inventory));
    }
    const bool must_fit = job.mode != SyncMode::EVENT_DRIVEN && !job.force;
    if (!must_fit && !context.explain) {
        return;
    }

    TableSize total;
    std::set<std::string> lines;
    for (const auto &table : chosen) {
        const auto partitions = ChosenPartitions(job, table.lake.Identity(), table.name);
        const TableSize size = inventory.SizeOf(table.lake, table.name.id, partitions);
        total = {total.files + size.files, total.bytes + size.bytes, total.bytes_to_cache + size.bytes_to_cache};
        lines.insert(fmt::format("match {}: {}", table.Ref().Display(), SizeText(size)));
    }
    const GroupDefinition &target = *context.catalog.FindGroup(job.target);
    if (must_fit && total.bytes_to_cache > target.cache_size_bytes) {
        throw SqlError(statement.target.span,
                       "these tables need {} of cache, and compute group \"{}\" has {}. Raise its CACHE_SIZE, or add "
                       "FORCE to warm the newest files that fit",
                       FormatSize(total.bytes_to_cache), target.name, FormatSize(target.cache_size_bytes));
    }
    if (job.filter) {
        plan.Add(Note{"filter " + job.filter->ToString()});
    }
    for (const auto &line : lines | std::views::take(MAX_EXPLAINED_TABLES)) {
        plan.Add(Note{line});
    }
    plan.Add(Note{
        fmt::format("match {} table{} in all: {}", chosen.size(), chosen.size() == 1 ? "" : "s", SizeText(total))});
}

} // namespace stoker
