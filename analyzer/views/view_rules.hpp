#pragma once

#include "analyzer/environment.hpp"
#include "analyzer/views/query_binder.hpp"
#include "catalog/views/view_definition.hpp"
#include "parser/ast/view.hpp"

namespace stoker {

struct Plan;

// What the statements on views have in common.

//! Null if there is none. It also finds a view whose database is not attached, by the alias that it was created under.
const ViewDefinition *FindView(const ast::QualifiedName &name, const AnalysisContext &context);
//! For IF EXISTS: whether nothing has the name, which it then notes in the plan.
bool NoteIfMissing(const ast::QualifiedName &name, const AnalysisContext &context, Plan &plan);
//! Throws if there is none.
const ViewDefinition &RequireView(const ast::QualifiedName &name, const AnalysisContext &context);
//! Throws also while it is being created, renamed or dropped.
const ViewDefinition &RequireReadyView(const ast::QualifiedName &name, const AnalysisContext &context);
void RequireReady(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context);

ViewDefinition UnderPresentAliases(const ViewDefinition &view, const AnalysisContext &context);
//! Under its database's present alias.
TableRef PresentName(TableRef table, const AnalysisContext &context);
//! Throws unless the table's database is attached, writable, and of a kind that can hold a view.
void RequireWritable(const TableRef &table, SourceSpan span, const AnalysisContext &context);
//! Throws if a view is being renamed away from the name, since it goes back there if that fails.
void RequireNoRenameFrom(const TableRef &table, SourceSpan span, const AnalysisContext &context);
//! Throws if a table or a view of any kind has the name.
void RequireFreeName(const TableRef &table, SourceSpan span, const AnalysisContext &context);

//! Gives the view this query, with the session's search path, time zone and settings.
void SetQuery(ViewDefinition &view, const ast::SqlText &query, const AnalysisContext &context);
//! Binds the query, records its sources, and checks the trigger against them. `typed` is where the query stands in the
//! statement, if it does.
BoundQuery BindSources(ViewDefinition &view, const ast::SqlText *typed, SourceSpan trigger_span,
                       const AnalysisContext &context);
//! A line for EXPLAIN.
std::string DescribeSources(const BoundQuery &bound, bool append);
//! Throws if the view's column list could be read in two ways.
void RequirePlainColumnList(const ViewDefinition &view, const BoundQuery &bound, SourceSpan span);

//! Unlike that of any earlier view of the name, even one that another store defined in the same lake.
int64_t NewViewId(const TableRef &table, const AnalysisContext &context);
//! Dates a changed definition after the one that it was.
void Revise(ViewDefinition &view, const AnalysisContext &context);
//! The step that waits for a view that is CREATING.
void AddBuild(const ViewDefinition &view, const AnalysisContext &context, Plan &plan);
//! The step, if any, that follows a change which needs no build.
void AddFollowUp(const ViewDefinition &view, const std::optional<std::string> &old_comment, Plan &plan);
//! Stores a changed definition of a view that is READY, and adds that step.
void AddAlter(ViewDefinition view, const ViewDefinition &existing, const AnalysisContext &context, Plan &plan);

void RequireNoCycle(const ViewDefinition &view, SourceSpan span, const AnalysisContext &context);

//! Changes the parts that the clause names, but for APPEND.
void ApplyRefreshClause(ViewDefinition &view, const ast::RefreshClause &clause, const AnalysisContext &context);
//! Where the clause says ON COMMIT, or else REFRESH.
SourceSpan TriggerSpan(const ast::RefreshClause &clause);

void AnalyzeCreateView(const ast::CreateView &create, const AnalysisContext &context, Plan &plan);
void AnalyzeAlterRefresh(const ast::AlterViewRefresh &alter, const AnalysisContext &context, Plan &plan);
void AnalyzeAlterQuery(const ast::AlterViewQuery &alter, const AnalysisContext &context, Plan &plan);
void AnalyzeRenameView(const ast::RenameView &rename, const AnalysisContext &context, Plan &plan);
void AnalyzeCommentOnView(const ast::CommentOnView &comment, const AnalysisContext &context, Plan &plan);
void AnalyzeDropView(const ast::DropView &drop, const AnalysisContext &context, Plan &plan);

//! The statement that would create the view as it is now.
std::string CreateViewSql(const ViewDefinition &view, const AnalysisContext &context);

} // namespace stoker
