#include "executor/tasks/task_statement.hpp"

#include "catalog/tasks/task_definition.hpp"
#include "common/sql_error.hpp"
#include "common/sql_text.hpp"
#include "executor/cluster/cluster.hpp"
#include "executor/host/connections.hpp"
#include "executor/host/credentials.hpp"
#include "executor/host/errors.hpp"
#include "executor/host/precedence.hpp"
#include "executor/host/result_settings.hpp"
#include "executor/host/served_settings.hpp"
#include "executor/host/statement_text.hpp"
#include "executor/source/databases.hpp"

#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>

namespace stoker {
namespace {

using Type = duckdb::StatementType;

[[noreturn]] void RefuseCredential() {
    throw SqlError("a task is stored and shown, so its statement cannot hold a credential. Put that in a secret, with "
                   "CREATE SECRET");
}

//! Whether it only acts on a session, and would be undone as the task's own ends.
bool IsOfSession(Type type) {
    constexpr std::array KINDS{Type::TRANSACTION_STATEMENT, Type::SET_STATEMENT, Type::VARIABLE_SET_STATEMENT,
                               Type::PREPARE_STATEMENT, Type::EXECUTE_STATEMENT};
    return std::ranges::count(KINDS, type) > 0;
}

std::vector<std::string> DatabasesOf(const TaskServices &services, const TaskDefinition &task) {
    std::vector<std::string> aliases;
    std::ranges::transform(task.databases, std::back_inserter(aliases), &TableRef::database);
    std::ranges::transform(services.databases.LocateSearchPath(task.search_path), std::back_inserter(aliases),
                           &SearchPathEntry::database);
    return aliases;
}

//! A maintenance call does not say that it writes, so all that it names counts as written.
DatabaseUse UseOf(const TaskDefinition &task, const std::vector<std::string> &databases) {
    DatabaseUse use{.writes = databases};
    if (const StatementText text(task.statement); text.MaintainsLake() || text.Mentions("checkpoint")) {
        use.is_upkeep = true;
        std::ranges::transform(databases, std::back_inserter(use.writes), UpkeepOf);
    }
    return use;
}

} // namespace

void HostStatementChecker::RequireRunnable(const std::string &sql) {
    if (HoldsCredential(sql)) {
        RefuseCredential();
    }
    auto connection = connections.Open();
    duckdb::Parser parser(connection.Native().context->GetParserOptions());
    try {
        parser.ParseQuery(sql);
    } catch (const std::exception &error) {
        throw SqlError("in the task's statement: {}", ErrorText(error));
    }
    for (const auto &statement : parser.statements) {
        if (statement->type == Type::CREATE_STATEMENT &&
            statement->Cast<duckdb::CreateStatement>().info->type == duckdb::CatalogType::SECRET_ENTRY) {
            RefuseCredential();
        }
        if (IsOfSession(statement->type) || statement->type == Type::ATTACH_STATEMENT ||
            statement->type == Type::DETACH_STATEMENT) {
            throw SqlError("a task runs in a session and a transaction of its own, on the databases that are attached. "
                           "Run this statement before CREATE TASK");
        }
        if (!statement->named_param_map.empty()) {
            throw SqlError("a task's statement cannot take parameters");
        }
    }
}

std::string FindObstacle(const TaskServices &services, const TaskDefinition &task) {
    if (const auto home = services.databases.Find(std::string(HOME_DATABASE_ID)); home && home->read_only) {
        return fmt::format("database {} is attached read-only, so no run could be recorded",
                           QuoteNameIfNeeded(home->alias));
    }
    for (const auto &named : task.databases) {
        if (const auto attached = services.databases.FindByAlias(named.database);
            !attached || attached->id != named.database_id) {
            return fmt::format("database {} is not attached{}", QuoteNameIfNeeded(named.database),
                               attached ? ": another has that alias now" : "");
        }
    }
    // Without its lake, the statement's names would lead to other tables.
    const auto is_missing = [&](const TableRef &schema) {
        return schema.IsInLake() && !services.databases.Locate(schema);
    };
    const auto missing = std::ranges::find_if(task.search_path, is_missing);
    return missing == task.search_path.end()
               ? ""
               : fmt::format("database {} is not attached", QuoteNameIfNeeded(missing->database));
}

std::string FindUserInTheWay(const TaskServices &services, const TaskDefinition &task) {
    return Precedence::Of(services.connections.Database())
        ->Obstacle(UseOf(task, DatabasesOf(services, task)))
        .value_or("");
}

bool TryRunTaskStatement(const TaskServices &services, const TaskDefinition &task, const std::stop_token &stop) {
    bool has_run = false;
    const auto databases = DatabasesOf(services, task);
    const auto run = [&](const std::stop_token &pass) {
        // Only under the pass does an alias keep its meaning. A user that it gave way to may have replaced the lake.
        if (!FindObstacle(services, task).empty() || DatabasesOf(services, task) != databases) {
            return;
        }
        auto connection = services.connections.Open(pass);
        connection.ActForUser();
        connection.Adopt({services.databases.LocateSearchPath(task.search_path), task.time_zone});
        Serve(connection, ServedDefinition(task), databases);
        AdoptResultSettings(*connection.Native().context, task.settings, !services.cluster.IsShared());
        connection.QueryIntoBuffers(task.statement);
        has_run = true;
    };
    try {
        Precedence::Of(services.connections.Database())->RunGivingWay(UseOf(task, databases), stop, run);
    } catch (const std::exception &error) {
        throw std::runtime_error(ErrorText(error));
    }
    return has_run;
}

} // namespace stoker
