#include "analyzer/lookup/lookup_steps.hpp"

#include "common/overloaded.hpp"

namespace stoker {

std::string Describe(const LookupStep &step) {
    return std::visit(
        Overloaded{[](const CreateIndexedTable &create) { return "create table " + create.index.table.Display(); },
                   [](const WaitForLookupIndex &wait) { return "wait for the " + wait.index.Title(); }},
        step);
}

} // namespace stoker
