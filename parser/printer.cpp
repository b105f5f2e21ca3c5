#include "parser/printer.hpp"

#include "common/sql_text.hpp"
#include "common/units.hpp"
#include "parser/outline.hpp"

#include <array>

namespace stoker {
namespace {

using namespace ast;

//! `Text` is overloaded for every node. As members, the overloads find each other in any order.
struct Printer {
    template <class... Nodes>
    static std::string Text(const std::variant<Nodes...> &node) {
        return std::visit([](const auto &alternative) { return Text(alternative); }, node);
    }

    template <class Node>
    static std::string Text(const std::vector<Node> &nodes, std::string_view separator = ", ") {
        std::string text;
        for (const auto &node : nodes) {
            text.append(&node == nodes.data() ? "" : separator).append(Text(node));
        }
        return text;
    }

    //! Nothing for a part that is absent.
    template <class Node>
    static std::string Clause(std::string_view before, const std::optional<Node> &node) {
        return node ? std::string(before) + Text(*node) : "";
    }

    template <class Node>
    static std::string Clause(std::string_view before, const std::vector<Node> &nodes, std::string_view after = "") {
        return nodes.empty() ? "" : fmt::format("{}{}{}", before, Text(nodes), after);
    }

    static std::string If(bool condition, const char *words) { return condition ? words : ""; }

    static std::string Comment(const std::optional<std::string> &text) {
        return text ? " COMMENT " + QuoteString(*text) : "";
    }

    static std::string Create(CreateMode mode, std::string_view object) {
        return fmt::format("CREATE {}{} {}", If(mode == CreateMode::OR_REPLACE, "OR REPLACE "), object,
                           If(mode == CreateMode::IF_NOT_EXISTS, "IF NOT EXISTS "));
    }

    static std::string Drop(bool if_exists, std::string_view object) {
        return fmt::format("DROP {} {}", object, If(if_exists, "IF EXISTS "));
    }

    static std::string Text(const Name &name) { return QuoteNameIfNeeded(name.text); }
    static std::string Text(const QualifiedName &name) { return Print(name); }
    static std::string Text(const Option &option) { return Text(option.name) + " = " + Text(option.value); }
    static std::string Text(const SqlText &sql) { return sql.text; }
    static std::string Text(const TimeSpan &span) { return FormatSpan(span.months, span.fixed); }

    static std::string Text(const Value &value) {
        const auto digits = std::string_view(value.text).substr(value.text.starts_with('-') ? 1 : 0);
        const bool is_integer = !digits.empty() && digits.find_first_not_of("0123456789") == std::string_view::npos;
        return is_integer ? value.text : QuoteString(value.text);
    }

    static std::string Text(const CreatePool &pool) {
        return Create(pool.mode, "EXECUTION POOL") + Text(pool.name) + Clause(" WITH ", pool.options);
    }

    static std::string Text(const AlterPool &pool) {
        return "ALTER EXECUTION POOL " + Text(pool.name) + " SET " + Text(pool.options);
    }

    static std::string Text(const DropPool &pool) { return Drop(pool.if_exists, "EXECUTION POOL") + Text(pool.name); }

    static std::string Text(const Every &every) {
        return "EVERY " + Text(every.period) + Clause(" OFFSET ", every.offset) +
               (every.zone ? " TIME ZONE " + QuoteString(every.zone->text) : "");
    }
    static std::string Text(const After &after) { return "AFTER " + Text(after.delay); }
    static std::string Text(const OnCommit &trigger) {
        return trigger.target_lag ? "TARGET_LAG " + Text(*trigger.target_lag) : "ON COMMIT";
    }
    static std::string Text(const Manual &) { return "MANUAL"; }

    static std::string Text(const Method &method) {
        return std::array{"AUTO", "INCREMENTAL", "FULL"}.at(static_cast<size_t>(method.kind));
    }

    static std::string Text(const PoolClause &pool) {
        return Text(pool.name) + (pool.slots ? " SLOTS " + pool.slots->text : "") +
               (pool.priority ? " PRIORITY " + pool.priority->text : "");
    }

    static std::string Text(const RefreshClause &refresh) { return "REFRESH" + Parts(refresh); }

    static std::string Parts(const RefreshClause &refresh) {
        return Clause(" ", refresh.method) + Clause(" ", refresh.trigger) +
               Clause(" RANDOMIZE FOR ", refresh.randomize_for) + Clause(" DEPENDS ON ", refresh.depends_on) +
               Clause(" WITH EXECUTION POOL ", refresh.pool) + Clause(" SETTINGS ", refresh.settings) +
               If(refresh.append.has_value(), " APPEND");
    }

    static std::string Text(const ViewColumn &column) { return Text(column.name) + Clause(" ", column.type); }

    static std::string Text(const CreateView &view) {
        return Create(view.mode, "MATERIALIZED VIEW") + Text(view.name) + Clause(" (", view.columns, ")") +
               Clause(" ", view.refresh) + Clause(" TO ", view.target) + Clause(" ENGINE = ", view.engine) +
               Clause(" PARTITION BY (", view.partition_by, ")") + Clause(" ORDER BY (", view.order_by, ")") +
               If(view.populate.has_value(), " POPULATE") + If(view.empty.has_value(), " EMPTY") +
               Comment(view.comment) + " AS " + Text(view.query);
    }

    static std::string Alter(const auto &view) {
        return "ALTER MATERIALIZED VIEW " + If(view.if_exists, "IF EXISTS ") + Text(view.name);
    }
    static std::string Text(const AlterViewRefresh &view) { return Alter(view) + " " + Text(view.refresh); }
    static std::string Text(const AlterViewQuery &view) { return Alter(view) + " MODIFY QUERY " + Text(view.query); }
    static std::string Text(const RenameView &view) { return Alter(view) + " RENAME TO " + Text(view.new_name); }
    static std::string Text(const ShowCreateView &view) { return "SHOW CREATE MATERIALIZED VIEW " + Text(view.name); }

    static std::string Text(const CommentOnView &view) {
        return "COMMENT ON MATERIALIZED VIEW " + Text(view.name) + " IS " +
               (view.comment ? QuoteString(*view.comment) : "NULL");
    }

    static std::string Text(const DropView &view) {
        return Drop(view.if_exists, "MATERIALIZED VIEW") + Text(view.names) + If(view.cascade, " CASCADE");
    }

    static std::string Text(const RefreshView &view) {
        return "REFRESH MATERIALIZED VIEW " + Text(view.name) + If(view.force, " FORCE") + If(view.cascade, " CASCADE");
    }

    static std::string Text(const ControlView &control) {
        constexpr std::array COMMANDS{"REFRESH", "WAIT", "STOP", "PAUSE", "START", "CANCEL"};
        return fmt::format("SYSTEM {} {}", COMMANDS.at(static_cast<size_t>(control.command)),
                           control.name ? "VIEW " + Text(*control.name) : "VIEWS");
    }

    static std::string Text(const CreateTask &task) {
        return Create(task.mode, "TASK") + Text(task.name) + Parts(task.timing) + " AS " + Text(task.statement);
    }

    static std::string Text(const ExecuteTask &task) { return "EXECUTE TASK " + Text(task.name); }
    static std::string Text(const DropTask &task) { return Drop(task.if_exists, "TASK") + Text(task.name); }

    static std::string Text(const ControlTask &task) {
        return (task.stops ? "SYSTEM STOP TASK " : "SYSTEM START TASK ") + Text(task.name);
    }

    static std::string Text(const CreateGroup &group) {
        return Create(group.mode, "COMPUTE GROUP") + Text(group.name) + Clause(" WITH ", group.options);
    }

    static std::string Text(const AlterGroup &group) {
        return "ALTER COMPUTE GROUP " + Text(group.name) + " SET " + Text(group.options);
    }

    static std::string Text(const CreateVirtualGroup &group) {
        return Create(group.mode, "VIRTUAL COMPUTE GROUP") + Text(group.name) + Clause(" WITH ", group.options);
    }

    static std::string Text(const SwitchVirtualGroup &group) {
        return "ALTER VIRTUAL COMPUTE GROUP " + Text(group.name) + " SWITCH";
    }

    static std::string Text(const DropVirtualGroup &group) {
        return Drop(group.if_exists, "VIRTUAL COMPUTE GROUP") + Text(group.name);
    }

    static std::string Text(const DropGroup &group) {
        return Drop(group.if_exists, "COMPUTE GROUP") + Text(group.name);
    }
    static std::string Text(const UseGroup &group) { return "USE @" + Text(group.name); }
    static std::string Text(const DropCache &drop) { return "SYSTEM DROP CACHE" + Clause(" FOR TABLE ", drop.table); }

    static std::string Text(const PartitionValue &part) {
        return Text(part.column) + " = " + (part.value ? Text(*part.value) : "NULL");
    }

    static std::string Text(const WarmUpTable &table) {
        return table.glob ? "FILES " + Text(*table.glob)
                          : "TABLE " + Text(table.name) + Clause(" PARTITION (", table.partition, ")");
    }

    static std::string Text(const FilterRule &rule) {
        return (rule.include ? "INCLUDE " : "EXCLUDE ") + QuoteString(rule.pattern.text);
    }

    static std::string Text(const CreateWarmUpJob &job) {
        return "WARM UP " + If(job.or_replace, "OR REPLACE ") + If(job.if_not_exists, "IF NOT EXISTS ") +
               (job.name ? "JOB " + Text(*job.name) + " " : "") + "COMPUTE GROUP " + Text(job.target) +
               Clause(" WITH COMPUTE GROUP ", job.source) + If(!job.tables.empty(), " WITH ") +
               Text(job.tables, " AND ") + If(job.force, " FORCE") + Clause(" ON TABLES (", job.rules, ")") +
               Clause(" PROPERTIES (", job.properties, ")");
    }

    static std::string Text(const JobId &id) {
        return id.name ? "WHERE name = " + QuoteString(*id.name) : fmt::format("WHERE id = {}", id.value);
    }
    static std::string Text(const WarmUpSelect &select) { return "WARM UP " + Text(select.query); }
    static std::string Text(const CancelWarmUpJob &job) { return "CANCEL WARM UP JOB " + Text(job.id); }
    static std::string Text(const WaitWarmUpJob &job) { return "WAIT WARM UP JOB" + Clause(" ", job.id); }

    static std::string IndexOn(const std::optional<Name> &name, const QualifiedName &table) {
        return (name ? Text(*name) + " ON " : "ON ") + Text(table);
    }

    static std::string Text(const CreateLookupIndex &index) {
        return Create(index.mode, "LOOKUP INDEX") + IndexOn(index.name, index.table) + Clause(" (", index.key, ")") +
               Clause(" WITH (", index.options, ")");
    }

    static std::string Text(const TableElement &element) { return element.sql.text + Comment(element.comment); }

    static std::string CreateTable(const CreateKeyedTable &table) {
        return Create(table.index.mode, "TABLE") + Text(table.index.table) + " (" + Text(table.elements) + ")" +
               Comment(table.comment) + Clause(" ", table.clauses);
    }

    static std::string Text(CreateKeyedTable table) {
        if (!table.index.key.empty()) {
            table.elements.push_back({{Clause("PRIMARY KEY (", table.index.key, ") NOT ENFORCED")}});
        }
        return CreateTable(table) + Clause(" WITH (", table.index.options, ")");
    }

    static std::string Text(const DropLookupIndex &index) {
        return Drop(index.if_exists, "LOOKUP INDEX") + IndexOn(index.name, index.table);
    }

    static std::string Text(const WaitLookupIndex &index) {
        return "SYSTEM WAIT LOOKUP INDEX " + IndexOn(index.name, index.table);
    }

    static std::string Text(const ShowPools &) { return "SHOW EXECUTION POOLS"; }
    static std::string Text(const ShowViews &) { return "SHOW MATERIALIZED VIEWS"; }
    static std::string Text(const ShowTasks &) { return "SHOW TASKS"; }
    static std::string Text(const ShowGroups &) { return "SHOW COMPUTE GROUPS"; }
    static std::string Text(const ShowWarmUpJobs &show) { return "SHOW WARM UP JOB" + Clause(" ", show.id); }
    static std::string Text(const ShowLookupIndexes &) { return "SHOW LOOKUP INDEXES"; }
    static std::string Text(const ShowCreateAll &) { return "SHOW CREATE ALL"; }
};

} // namespace

std::string Print(const ast::Statement &statement) {
    return Printer::If(statement.explain, "EXPLAIN ") + Printer::Text(statement.body);
}

std::string Print(const ast::QualifiedName &name) {
    std::string text;
    for (const auto &part : name.parts) {
        text.append(text.empty() ? "" : ".").append(QuoteNameIfNeeded(part));
    }
    return text;
}

std::string ast::CreateKeyedTable::PlainSql() const {
    auto bare = *this;
    bare.comment.reset();
    const auto table = Print(index.table);
    // DuckLake takes PARTITIONED BY and SORTED BY only in an ALTER.
    std::string rest;
    const auto layout = std::exchange(bare.clauses, std::nullopt).value_or(SqlText()).text;
    Scanner scanner(layout);
    int depth = 0;
    for (auto token = scanner.Next(), first = token; token.kind != TokenKind::END; token = scanner.Next()) {
        depth += DepthChange(token);
        if (depth == 0 && token.Is(')')) {
            rest +=
                fmt::format("; ALTER TABLE {} SET {}", table, layout.substr(first.offset, token.End() - first.offset));
            first = scanner.Peek();
        }
    }
    if (comment) {
        rest += fmt::format("; COMMENT ON TABLE {} IS {}", table, QuoteString(*comment));
    }
    for (auto &element : bare.elements) {
        if (const auto text = std::exchange(element.comment, std::nullopt)) {
            rest += fmt::format("; COMMENT ON COLUMN {}.{} IS {}", table, Scanner(element.sql.text).Next().text,
                                QuoteString(*text));
        }
    }
    return Printer::CreateTable(bare) + rest;
}

} // namespace stoker
