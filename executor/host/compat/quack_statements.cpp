#include "executor/host/compat/quack_statements.hpp"

#include "common/log.hpp"
#include "common/mutex.hpp"
#include "executor/host/instance_state.hpp"

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

#include <condition_variable>
#include <set>

namespace stoker {

namespace {

using namespace std::chrono_literals;

//! The attachment's name as it is quoted, or nothing for a statement that does not go to quack.
std::string_view AttachmentIn(std::string_view statement) {
    for (const std::string_view start :
         {"CALL system.main.quack_query_by_name(", "SELECT * FROM system.main.quack_query_by_name("}) {
        if (statement.starts_with(start)) {
            return statement.substr(start.size(), statement.find("', '") - start.size());
        }
    }
    return {};
}

//! The attachments that are in the midst of a statement. Thread-safe.
class BusyAttachments {
public:
    //! False if the connection was interrupted first, which ends its statement.
    bool Enter(const std::string &name, const duckdb::ClientContext &connection) {
        Lock lock(mutex);
        while (!names.insert(name).second) {
            if (connection.IsInterrupted()) {
                return false;
            }
            left.wait_for(lock, 20ms);
        }
        return true;
    }

    void Leave(const std::string &name) {
        const Lock lock(mutex);
        names.erase(name);
        left.notify_all();
    }

private:
    Mutex mutex;
    std::condition_variable_any left;
    std::set<std::string> names STOKER_GUARDED_BY(mutex);
};

class QuackTurn final : public duckdb::ClientContextState {
public:
    ~QuackTurn() override { Leave(); }

    void QueryBegin(duckdb::ClientContext &connection) override {
        const std::string name(AttachmentIn(connection.GetCurrentQuery()));
        if (name.empty()) {
            return;
        }
        busy = InstanceState<BusyAttachments>(*connection.db);
        if (busy->Enter(name, connection)) {
            entered = name;
        }
    }

    void QueryEnd(duckdb::ClientContext &connection, duckdb::optional_ptr<duckdb::ErrorData> error) override {
        if (!Leave() || !error || !connection.transaction.HasActiveTransaction()) {
            return;
        }
        try {
            // It holds nothing, since the server commits each statement by itself.
            connection.transaction.Rollback(error);
            connection.transaction.SetAutoCommit(false);
        } catch (const std::exception &failure) {
            LogFailure("could not renew the transaction of a catalog on quack", failure);
        }
    }
    using ClientContextState::QueryEnd;

private:
    //! False if it had not entered.
    bool Leave() {
        if (entered.empty()) {
            return false;
        }
        busy->Leave(std::exchange(entered, {}));
        return true;
    }

    std::shared_ptr<BusyAttachments> busy;
    std::string entered;
};

} // namespace

void OrderQuackStatements(duckdb::ClientContext &connection) {
    connection.registered_state->GetOrCreate<QuackTurn>("stoker_quack_turn");
}

} // namespace stoker
