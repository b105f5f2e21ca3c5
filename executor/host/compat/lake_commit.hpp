#pragma once

#include "executor/host/compat/lake_transaction.hpp"

#include <fmt/format.h>

namespace stoker {

class BackgroundConnection;

//! A lake commit whose batch has been written in the metadata transaction, and which is not final yet.
//! Use it only in the QueryEnd hook of the metadata connection.
struct LakeCommitInProgress {
    using Rows = duckdb::unique_ptr<duckdb::MaterializedQueryResult>;

    //! Reads the metadata as the commit would leave it. `select` is a format string, and `{m}data_file` in it stands
    //! for the table ducklake_data_file.
    template <class... Arguments>
    [[nodiscard]] Rows Select(std::string_view select, const Arguments &...arguments) const {
        return Run(metadata.Query(Sql(select, arguments...)));
    }
    template <class... Arguments>
    [[nodiscard]] bool Finds(std::string_view select, const Arguments &...arguments) const {
        return Select(fmt::format("SELECT 1 AS found {} LIMIT 1", select), arguments...)->RowCount() > 0;
    }
    template <class... Arguments>
    void Write(std::string_view statement, const Arguments &...arguments) const {
        Run(metadata.Write(Sql(statement, arguments...)));
    }
    [[nodiscard]] bool HasTable(const std::string &name) const;
    //! The file ids from this one on are the commit's own.
    [[nodiscard]] int64_t FirstOwnFile() const;

    duckdb::ClientContext &session;
    duckdb::ClientContext &metadata_context;
    const LakeMetadata &metadata;
    const std::string &data_path;
    //! The snapshot that the transaction read, and the id that the commit takes.
    LakeSnapshot read;
    int64_t id = 0;

private:
    template <class... Arguments>
    [[nodiscard]] std::string Sql(std::string_view text, const Arguments &...arguments) const {
        return fmt::format(fmt::runtime(text), arguments..., fmt::arg("m", TablePrefix()));
    }
    [[nodiscard]] std::string TablePrefix() const;
    Rows Run(const std::string &sql) const; // NOLINT(modernize-use-nodiscard): a write has no rows.
};

//! Another connection, with the settings of a session that is busy committing. It reaches the lake's files as that
//! does.
BackgroundConnection OpenBeside(duckdb::ClientContext &session);

} // namespace stoker
