#include "analyzer/warmup/warm_up_steps.hpp"

#include "common/overloaded.hpp"
#include "common/sql_text.hpp"

#include <fmt/format.h>

namespace stoker {

std::string Describe(const WarmUpStep &step) {
    return std::visit(Overloaded{
                          [](const WaitForJobs &wait) {
                              return wait.id ? fmt::format("wait for warm-up job {}", *wait.id)
                                             : "wait for every live warm-up job";
                          },
                          [](const WarmSelection &warm) {
                              return fmt::format("warm compute group {} with what this reads of {}: {}",
                                                 QuoteNameIfNeeded(warm.group), warm.table.Display(), warm.query);
                          },
                          [](const DropCachedFiles &drop) {
                              return fmt::format("drop {} from the cache of compute group {}",
                                                 drop.table ? "the files of " + drop.table->Display() : "every file",
                                                 QuoteNameIfNeeded(drop.group));
                          },
                      },
                      step);
}

} // namespace stoker
