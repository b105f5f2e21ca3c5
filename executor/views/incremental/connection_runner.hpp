#pragma once

#include "executor/host/connections.hpp"
#include "executor/views/incremental/runner.hpp"

namespace stoker::incremental {

//! Runs each step as a statement in the connection's open transaction.
class ConnectionRunner final : public Runner {
public:
    explicit ConnectionRunner(BackgroundConnection &connection);
    ~ConnectionRunner() override;

    //! A SELECT of the relation, under these column names. It is good until the runner's next call.
    std::string SelectOf(const Relation &relation, const std::vector<std::string> &names);
    //! Runs `before`, a SELECT of the relation, and `after`, as one statement. Gives the count of changed rows.
    int64_t Execute(std::string_view before, const Relation &relation, std::string_view after = {});

    //! How many rows the scans of tables have given so far.
    [[nodiscard]] int64_t ScannedRows() const;

    BackgroundConnection &connection;

private:
    friend void RegisterStepFunction(duckdb::ExtensionLoader &loader);
    struct State;

    std::shared_ptr<duckdb::ColumnDataCollection> Run(const Relation &relation) override;

    duckdb::shared_ptr<State> state;
};

//! The table function through which a statement reads a relation. It refuses any other use.
void RegisterStepFunction(duckdb::ExtensionLoader &loader);

} // namespace stoker::incremental
