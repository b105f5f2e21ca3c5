#pragma once

#include "executor/views/rewrite/candidates.hpp"

namespace stoker::rewrite {

struct Answer {
    Relation rows;
    //! The view that it reads comes last, after any that this one was computed from.
    Candidates views;
};

//! Finds the cheapest view for each block of one statement, with a bound on its work for all of them.
class ViewChooser {
public:
    //! A thorough one trusts no outline, so that it finds the real reason against each view.
    ViewChooser(duckdb::ClientContext &context, const ViewServices &services, CandidateIndex &index,
                const StateFinder &find_state, bool is_thorough);
    ~ViewChooser();

    //! `candidates` are the views over the statement's tables.
    std::optional<Answer> Choose(const Block &query, const Candidates &candidates);
    //! Why the view was used, or why not. Empty if no block came near it.
    [[nodiscard]] std::string ReasonFor(const Candidate &view) const;

private:
    struct Trial;
    struct Offer;

    //! Null if it can answer nothing.
    Trial *Bind(const std::shared_ptr<Candidate> &candidate);
    std::shared_ptr<const ViewOutline> OutlineOf(const std::shared_ptr<Candidate> &candidate);
    const Standing &StandingOf(Trial &trial);
    void RequireFiles(Trial &trial);
    //! `depth` counts the views between these and the statement's tables.
    std::optional<Offer> Try(const Block &query, Trial &trial, int depth);
    std::optional<Offer> Cheapest(const Block &query, const Candidates &candidates, int depth);

    duckdb::ClientContext &context;
    const ViewServices &services;
    CandidateIndex &index;
    const StateFinder &find_state;
    const bool is_thorough;
    const Duration now;
    const Key session;
    PlanKeys exact_keys{context, true};
    PlanKeys outline_keys{context, false};
    std::map<int64_t, std::unique_ptr<Trial>> trials;
    std::vector<std::shared_ptr<const ViewOutline>> statement_outlines;
    size_t new_outlines = 0;
    size_t matches = 0;
};

} // namespace stoker::rewrite
