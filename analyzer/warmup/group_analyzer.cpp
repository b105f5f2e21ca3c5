#include "analyzer/warmup/group_analyzer.hpp"

#include "analyzer/options.hpp"
#include "analyzer/plan.hpp"
#include "analyzer/warmup/job_tables.hpp"
#include "analyzer/warmup/virtual_group_analyzer.hpp"
#include "common/overloaded.hpp"
#include "common/sql_text.hpp"

namespace stoker {
namespace {

constexpr size_t MAX_GROUPS = 1000;

uint64_t ReadCacheSize(const std::vector<ast::Option> &options) {
    return Options(options, {"CACHE_SIZE"}).Size("CACHE_SIZE", 0).value_or(DEFAULT_CACHE_SIZE_BYTES);
}

void CheckKind(const GroupDefinition &group, bool expects_virtual, SourceSpan span) {
    if (group.IsVirtual() && !expects_virtual) {
        throw SqlError(span, "\"{}\" is a virtual compute group. Write VIRTUAL COMPUTE GROUP, or name a member",
                       group.name);
    }
    if (!group.IsVirtual() && expects_virtual) {
        throw SqlError(span, "compute group \"{}\" is not virtual", group.name);
    }
}

GroupDefinition ResolveKind(const ast::Name &name, bool is_virtual, const CatalogSnapshot &catalog) {
    const GroupDefinition &group = ResolveGroup(catalog, name.text, name.span);
    CheckKind(group, is_virtual, name.span);
    return group;
}

void Create(GroupDefinition group, ast::CreateMode mode, SourceSpan span, const AnalysisContext &context, Plan &plan) {
    const GroupDefinition *existing = context.catalog.FindGroup(group.name);
    if (existing) {
        if (mode == ast::CreateMode::PLAIN) {
            throw SqlError(span, "compute group \"{}\" already exists. Add OR REPLACE or IF NOT EXISTS",
                           existing->name);
        }
        CheckKind(*existing, group.IsVirtual(), span);
        group.name = existing->name;
        if (mode == ast::CreateMode::IF_NOT_EXISTS || group == *existing) {
            plan.Add(Note{"keep " + Describe(*existing)});
            return;
        }
    } else if (context.catalog.groups.size() >= MAX_GROUPS) {
        throw SqlError(span, "there are {} compute groups, which is the most. Drop one first", MAX_GROUPS);
    }
    plan.Add(Put(existing ? "replace" : "create", group));
    if (group.IsVirtual()) {
        RebuildManagedJobs(group, "replaced", context, plan);
    }
}

std::vector<std::string> UsersOf(const std::string &key, const CatalogSnapshot &catalog) {
    std::vector<std::string> users;
    if (const GroupDefinition *owner = VirtualGroupOf(catalog, key)) {
        users.push_back(fmt::format("virtual compute group \"{}\"", owner->name));
    }
    for (const auto &[pool_key, pool] : catalog.pools) {
        if (pool->compute_group && EqualsIgnoringCase(*pool->compute_group, key)) {
            users.push_back(fmt::format("execution pool \"{}\"", pool->name));
        }
    }
    for (const auto &[job_key, job] : catalog.jobs) {
        if (job->IsLive() && !job->owner && (job->target == key || job->source == key)) {
            users.push_back(fmt::format("warm-up job {}", job->id));
        }
    }
    for (const auto &[index_key, index] : catalog.lookup_indexes) {
        if (index->compute_group == key) {
            users.push_back("the " + index->Title());
        }
    }
    return users;
}

void Drop(const ast::Name &name, bool is_virtual, bool if_exists, const AnalysisContext &context, Plan &plan) {
    if (if_exists && !context.catalog.FindGroup(name.text)) {
        plan.Add(Note{fmt::format("nothing to drop: no compute group is named \"{}\"", name.text)});
        return;
    }
    const GroupDefinition group = ResolveKind(name, is_virtual, context.catalog);
    if (group.Key() == DEFAULT_GROUP) {
        throw SqlError(name.span, "compute group \"{}\" is built in. It can be altered, but not dropped", group.name);
    }
    if (const auto users = UsersOf(group.Key(), context.catalog); !users.empty()) {
        throw SqlError(name.span, "compute group \"{}\" is in use by {}. Drop, alter or cancel them first", group.name,
                       ListSome(users));
    }
    CancelManagedJobs(group, "dropped", context, plan);
    plan.Add(Erase(group));
}

} // namespace

const GroupDefinition &ResolveGroup(const CatalogSnapshot &catalog, const std::string &name,
                                    std::optional<SourceSpan> where) {
    if (const GroupDefinition *group = catalog.FindGroup(name)) {
        return *group;
    }
    std::vector<std::string> names;
    for (const auto &[key, group] : catalog.groups) {
        names.push_back(group->name);
    }
    const std::string hint = DidYouMean(name, names);
    SqlError error("no compute group is named \"{}\"{}", name,
                   hint.empty() ? ". SHOW COMPUTE GROUPS lists them" : hint);
    error.span = where;
    throw SqlError(error);
}

std::string SessionGroupKey(const AnalysisContext &context) {
    const GroupDefinition *group = context.catalog.FindGroup(context.session.compute_group);
    if (!group) {
        throw SqlError("this session is in compute group \"{}\", which does not exist. Choose another with USE @name",
                       context.session.compute_group);
    }
    return group->ActiveKey();
}

void Analyze(const ast::GroupStatement &statement, const AnalysisContext &context, Plan &plan) {
    const CatalogSnapshot &catalog = context.catalog;
    std::visit(
        Overloaded{
            [&](const ast::CreateGroup &create) {
                Create({create.name.text, ReadCacheSize(create.options)}, create.mode, create.name.span, context, plan);
            },
            [&](const ast::CreateVirtualGroup &create) {
                Create({.name = create.name.text, .members = ResolveMembers(create.name, create.options, catalog)},
                       create.mode, create.name.span, context, plan);
            },
            [&](const ast::AlterGroup &alter) {
                GroupDefinition group = ResolveKind(alter.name, false, catalog);
                group.cache_size_bytes = ReadCacheSize(alter.options);
                plan.Add(Put("alter", std::move(group)));
            },
            [&](const ast::SwitchVirtualGroup &alter) {
                GroupDefinition group = ResolveKind(alter.name, true, catalog);
                std::swap(group.members->active, group.members->standby);
                plan.Add(Put("switch to", group));
                RebuildManagedJobs(group, "switched", context, plan);
            },
            [&](const ast::DropGroup &drop) { Drop(drop.name, false, drop.if_exists, context, plan); },
            [&](const ast::DropVirtualGroup &drop) { Drop(drop.name, true, drop.if_exists, context, plan); },
            [&](const ast::UseGroup &use) {
                plan.Add(UseGroup{ResolveGroup(catalog, use.name.text, use.name.span).name});
            },
            [&](const ast::DropCache &drop) {
                DropCachedFiles step{SessionGroupKey(context)};
                if (drop.table) {
                    step.table = ResolveLakeTable(*drop.table, context);
                }
                plan.Add(WarmUpStep(std::move(step)));
            },
        },
        statement);
}

std::vector<ResultColumn> ResultColumns(const ast::GroupStatement &) {
    return {};
}

std::string ShowQuery(const ast::ShowGroups &) {
    return "SELECT * FROM system.main.compute_groups";
}

std::vector<std::string> CreateGroupsScript(const AnalysisContext &context) {
    std::vector<std::string> script;
    for (const auto &[key, group] : context.catalog.groups) {
        if (!group->IsVirtual() && *group != BuiltInGroups().front()) {
            script.push_back(fmt::format("CREATE OR REPLACE COMPUTE GROUP {} WITH {}", QuoteNameIfNeeded(group->name),
                                         OptionsSql(*group)));
        }
    }
    for (const auto &[key, group] : context.catalog.groups) {
        if (group->IsVirtual()) {
            script.push_back(fmt::format("CREATE OR REPLACE VIRTUAL COMPUTE GROUP {} WITH {}",
                                         QuoteNameIfNeeded(group->name), OptionsSql(*group)));
        }
    }
    return script;
}

} // namespace stoker
