#pragma once

#include "parser/ast/group.hpp"
#include "parser/ast/lookup.hpp"
#include "parser/ast/pool.hpp"
#include "parser/ast/show.hpp"
#include "parser/ast/task.hpp"
#include "parser/ast/view.hpp"
#include "parser/ast/warm_up.hpp"

namespace stoker::ast {

struct Statement {
    using Body = std::variant<PoolStatement, ViewStatement, TaskStatement, GroupStatement, WarmUpStatement,
                              LookupStatement, ShowStatement, ShowCreateAll>;

    bool explain = false;
    Body body;
    bool operator==(const Statement &) const = default;
};

} // namespace stoker::ast
