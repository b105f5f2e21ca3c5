#include "analyzer/lookup_steps.hpp"

#include "parser/diagnostics/overloaded.hpp"

namespace stoker {

std::string Describe(const LookupStep &step) {
    return std::visit(
        Overloaded{
            [](const CreateIndexedTable &create) { return "create table " + create.table.Display(); },
            [](const WaitForLookupIndex &wait) { return "wait for the lookup index on " + wait.table.Display(); }},
        step);
}

} // namespace stoker
