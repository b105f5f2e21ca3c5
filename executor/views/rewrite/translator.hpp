#pragma once

#include "executor/views/rewrite/conditions.hpp"
#include "executor/views/rewrite/time_buckets.hpp"

namespace stoker::rewrite {

//! Computes a query's expressions from a view's columns. Each call throws Unusable if the view lacks something.
class Translator {
public:
    struct View {
        const std::vector<Computed> &held;
        const ColumnKeys &columns;
        const Facts &facts;
        bool is_grouped;
    };

    //! `others` are the columns of the query's inputs that the view does not read.
    Translator(PlanKeys &keys, const View &view, const ColumnKeys &query_columns, Columns others);

    //! For a value that each of the query's single rows has. `use` names it in the refusal.
    Expr Translate(const Expr &expression, std::string_view use);
    //! The same for a value that is only compared with others, as a group is.
    Expr TranslateKey(const Expr &expression);
    //! For an output of a query whose rows are the view's rows.
    Expr TranslateOutput(const Expr &expression);
    //! The same call of an aggregate, over the view's rows.
    Expr TranslateArguments(const Expr &call);

    PlanKeys &keys;
    const ColumnKeys &query_columns;

private:
    //! A group of floats or intervals shows one of its values, and others that compare equal may be written otherwise.
    enum class Need { EXACT, COMPARED, OUTPUT };

    struct Bucket {
        Key time;
        PeriodFunction function;
        Column column;
    };

    Expr Convert(const Expr &expression, Need need);
    Expr ConvertChildren(const Expr &expression, Need need);
    Expr FromBucket(const Expr &expression);
    Key KeyInQuery(const Expr &expression) { return facts.Representative(keys.Of(*expression, query_columns)); }

    const Facts &facts;
    const bool is_grouped;
    const Columns others;
    std::unordered_map<Key, Column> columns;
    std::vector<Bucket> buckets;
    std::string_view present_use;
};

} // namespace stoker::rewrite
