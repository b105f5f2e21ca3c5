#include "executor/views/refresh/observation.hpp"

#include "catalog/catalog_snapshot.hpp"
#include "catalog/views/view_graph.hpp"
#include "executor/source/sources.hpp"
#include "executor/source/table_entries.hpp"
#include "executor/store/store.hpp"

#include <algorithm>

namespace stoker {
namespace {

class Observer {
public:
    Observer(ViewSession &session, const RunState &last, std::vector<std::string> stand_ins = {})
        : session(session), sources(session.services.sources), view(session.view), last(last),
          stand_ins(std::move(stand_ins)) {}

    Observation Run(std::vector<TableRef> tables, const std::set<std::string> &layouts, bool may_scan) {
        const auto &storage = view.Storage();
        // Its own appends are no change to what it reads.
        std::erase(tables, storage);
        auto wanted = tables;
        if (!view.append) {
            wanted.push_back(storage);
        }
        ReadSet versions;
        session.connection.WithContext([&](duckdb::ClientContext &context) {
            seen.table = DescribeTable(context, storage);
            versions = sources.VersionsIn(context, wanted);
        });
        for (const auto &table : tables) {
            if (const auto found = versions.find(table.Key()); found != versions.end()) {
                if (!layouts.contains(found->first)) {
                    found->second.layout.reset();
                }
                NoteSource(table, found->second, may_scan);
            }
        }
        if (const auto own = versions.find(storage.Key()); own != versions.end()) {
            seen.own = own->second;
            seen.changes.own_rows = last.written ? Between(storage, *last.written, *seen.own) : Change::UNKNOWN;
        }
        return std::move(seen);
    }

private:
    Change Between(const TableRef &table, const Version &from, const Version &to) {
        auto change = Change::UNKNOWN;
        session.connection.WithContext([&](duckdb::ClientContext &context) {
            change =
                sources.Of(table).Between(context, table, from, to, table.database_id == view.Storage().database_id);
        });
        return change;
    }

    //! Format 1 hashed no rows, and its views refill their tables once, so the rows before that are hashed now.
    Version WithContent(const TableRef &table, Version before) {
        std::optional<std::string> rows;
        if (before.identity.empty()) {
            session.connection.WithContext([&](duckdb::ClientContext &context) {
                rows = sources.Of(table).EarlierRowsSql(context, table, before);
            });
        }
        if (rows) {
            before.content = HashContent(session.connection, *rows);
        }
        return before;
    }

    //! A parent that is refilled in doubt gets the rows that it had, however many they are.
    bool NeedsContent(const TableRef &table, const Version &version) {
        const auto refills = [&](const ViewDefinition *parent) {
            return !parent->append && parent->Storage() == table;
        };
        return sources.Of(table).NeedsContent(version) ||
               (table.IsInLake() && std::ranges::any_of(ParentsOf(*session.services.store.Current(), view), refills));
    }

    void NoteSource(const TableRef &table, Version version, bool may_scan) {
        const auto key = ReadKey(table, view.Storage());
        const auto found = last.reads.find(key);
        const auto *before = found == last.reads.end() ? nullptr : &found->second;
        auto change = before ? Between(table, *before, version) : Change::NONE;
        if (std::ranges::count(stand_ins, key) + std::ranges::count(last.stand_ins, key) > 0) {
            change = before ? Change::MODIFIED : change;
        }
        // Such a view can neither append in doubt nor wait, so it finds out.
        if (may_scan && view.append && view.on_commit && NeedsContent(table, version)) {
            const bool is_known = before && before->content && change == Change::NONE;
            version.content = is_known ? before->content : HashContent(session.connection, table.Sql());
            change = change == Change::NONE ? change : Between(table, WithContent(table, *before), version);
        }
        auto &changes = seen.changes;
        changes.sources = std::max(changes.sources, change);
        changes.has_new_source = changes.has_new_source || !before;
        changes.layout = changes.layout || (before && before->layout != version.layout);
        seen.has_better_reads =
            seen.has_better_reads || !before || change == Change::UNKNOWN || (version.content && !before->content);
        seen.changed[key] = change;
        seen.reads[key] = std::move(version);
    }

    ViewSession &session;
    Sources &sources;
    const ViewDefinition &view;
    const RunState &last;
    const std::vector<std::string> stand_ins;
    Observation seen;
};

} // namespace

Observation Observe(ViewSession &session, const ViewPlan &plan, const RunState &last,
                    const std::vector<std::string> &stand_ins) {
    auto seen = Observer(session, last, stand_ins).Run(plan.bound.sources, plan.layouts, true);
    seen.has_stand_in = !stand_ins.empty();
    seen.had_stand_in = !last.stand_ins.empty();
    seen.changes.text = plan.meaning.text != last.meaning.text;
    seen.changes.definitions = plan.meaning.definitions != last.meaning.definitions;
    seen.changes.environment = plan.meaning.environment != last.meaning.environment;
    seen.has_better_reads = seen.has_better_reads || seen.changes.text;
    return seen;
}

std::optional<Version> VersionOfStorage(ViewSession &session) {
    ReadSet versions;
    session.connection.WithContext([&](duckdb::ClientContext &context) {
        versions = session.services.sources.VersionsIn(context, {session.view.Storage()});
    });
    return versions.empty() ? std::nullopt : std::optional(versions.begin()->second);
}

bool HasLostFiles(ViewSession &session, const TableRef &table, bool is_thorough) {
    bool is_lost = false;
    session.connection.WithContext([&](duckdb::ClientContext &context) {
        is_lost = session.services.sources.OfStorage(table).HasLostFiles(context, table, is_thorough);
    });
    return is_lost;
}

Change ChangeOfListedSources(ViewSession &session, const RunState &last) {
    return Observer(session, last).Run(session.view.sources, {}, false).changes.sources;
}

} // namespace stoker
