#pragma once

#include "executor/views/rewrite/translator.hpp"
#include "executor/views/rewrite/view_rows.hpp"

namespace stoker::rewrite {

//! The outputs of a grouped query, from rows of a view that have been joined and filtered as it asks. `measures` is
//! null if the view is not grouped. Throws Unusable.
Relation RollUp(Translator &translator, const Measures *measures, const Block &query, const Relation &rows);

//! A sum of counts, which is 0 and not NULL over no rows.
Expr CountFromSum(const Expr &sum);

} // namespace stoker::rewrite
