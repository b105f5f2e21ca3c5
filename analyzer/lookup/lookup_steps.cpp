#include "analyzer/lookup/lookup_steps.hpp"

#include "common/overloaded.hpp"

namespace stoker {

std::string Describe(const LookupStep &step) {
    return std::visit(
        Overloaded{
            [](const CreateIndexedTable &create) { return "create table " + create.table.Display(); },
            [](const WaitForLookupIndex &wait) { return "wait for the lookup index on " + wait.table.Display(); }},
        step);
}

} // namespace stoker
