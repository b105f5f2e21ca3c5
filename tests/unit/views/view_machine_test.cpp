// Single events, given to one ViewMachine by hand.

#include "catalog/catalog_snapshot.hpp"
#include "executor/views/control/view_machine.hpp"
#include "tests/unit/views/simulated_lake.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker {
namespace {

constexpr int64_t PARENT = 1;
constexpr int64_t CHILD = 2;

//! This process refreshes the child, and another the parent.
struct Family {
    Family() {
        const auto catalog = std::make_shared<CatalogSnapshot>();
        for (const auto id : {PARENT, CHILD}) {
            const std::string name = id == PARENT ? "parent" : "child";
            ViewDefinition view{.table = SimulatedLake::Table(name), .id = id};
            view.sources = {SimulatedLake::Table(id == PARENT ? "t" : "parent")};
            view.on_commit = true;
            view.pool = name;
            catalog->Apply(Put("create", view));
        }
        AttachLake(1);
        Send(event::CatalogChanged{catalog});
    }

    //! Inspections find each view fresh.
    void Send(const Event &event) {
        const Moment moment{.is_shared = true,
                            .holds_pool = [](const auto &pool) { return pool == "child"; },
                            .pool_blockage = [](const auto &) { return std::nullopt; }};
        for (const auto &effect : machine.On(event, moment)) {
            if (const auto *inspect = std::get_if<effect::Inspect>(&effect)) {
                Send(event::Inspected{inspect->view, inspect->inspection,
                                      RunState{.view_id = inspect->view->id, .run = 1}});
            }
        }
    }

    void AttachLake(uint64_t epoch) { Send(event::SourcesChanged{{{{LakeDatabaseId("id"), {"lake", epoch}}}}}); }

    //! Gives the run that the parent is then known by.
    int64_t ReportParentsRun(int64_t run) {
        Send(event::ParentReported{PARENT, {.state = RunState{.view_id = PARENT, .run = run}}});
        return machine.Views().by_id.at(PARENT).report.state.value().run;
    }

    ViewMachine machine;
};

} // namespace

TEST_CASE("A parent's report of an earlier run is late, unless its lake may have been restored") {
    Family family;
    CHECK(family.ReportParentsRun(9) == 9);
    CHECK(family.ReportParentsRun(8) == 9);
    family.AttachLake(2);
    CHECK(family.ReportParentsRun(4) == 4);
    CHECK(family.ReportParentsRun(3) == 4);
}

} // namespace stoker
