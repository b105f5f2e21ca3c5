#include "analyzer/warmup/virtual_group_analyzer.hpp"

#include "analyzer/options.hpp"
#include "analyzer/plan.hpp"
#include "analyzer/warmup/group_analyzer.hpp"
#include "analyzer/warmup/job_rules.hpp"
#include "common/sql_text.hpp"

namespace stoker {
namespace {

std::string ResolveMember(const Options &options, std::string_view role, const ast::Name &virtual_name,
                          const CatalogSnapshot &catalog) {
    const auto name = options.Name(role);
    if (!name) {
        throw SqlError(virtual_name.span, "a virtual compute group needs both members: WITH ACTIVE = a, STANDBY = b");
    }
    const GroupDefinition &member = ResolveGroup(catalog, name->text, name->span);
    if (member.IsVirtual()) {
        throw SqlError(name->span, "\"{}\" is itself virtual, so it cannot be a member", member.name);
    }
    const GroupDefinition *owner = VirtualGroupOf(catalog, member.Key());
    if (owner && owner->Key() != FoldCase(virtual_name.text)) {
        throw SqlError(name->span, R"("{}" is already a member of virtual compute group "{}", and can be in only one)",
                       member.name, owner->name);
    }
    return member.Key();
}

} // namespace

const GroupDefinition *VirtualGroupOf(const CatalogSnapshot &catalog, std::string_view member) {
    for (const auto &[key, group] : catalog.groups) {
        if (group->members && group->members->Has(member)) {
            return group.get();
        }
    }
    return nullptr;
}

GroupMembers ResolveMembers(const ast::Name &name, const std::vector<ast::Option> &options,
                            const CatalogSnapshot &catalog) {
    const Options given(options, {"ACTIVE", "STANDBY"});
    GroupMembers members{ResolveMember(given, "ACTIVE", name, catalog), ResolveMember(given, "STANDBY", name, catalog)};
    if (members.active == members.standby) {
        throw SqlError(given.Find("STANDBY")->value.span, "ACTIVE and STANDBY must be two different compute groups");
    }
    return members;
}

void RebuildManagedJobs(const GroupDefinition &group, std::string_view event, const AnalysisContext &context,
                        Plan &plan) {
    CancelManagedJobs(group, event, context, plan);
    std::vector<JobDefinition> managed;
    for (const SyncMode mode : {SyncMode::EVENT_DRIVEN, SyncMode::PERIODIC}) {
        const JobDefinition job{
            .source = group.members->active, .target = group.members->standby, .mode = mode, .owner = group.Key()};
        for (const auto &[key, other] : context.catalog.jobs) {
            const Clash clash = other->owner ? Clash::NONE : ClashBetween(job, *other);
            if (clash != Clash::NONE) {
                CancelJob(*other,
                          fmt::format("{} a job that virtual compute group \"{}\" manages",
                                      clash == Clash::DUPLICATE ? "duplicates" : "conflicts with", group.name),
                          context, plan);
            }
        }
        managed.push_back(job);
    }
    AddJobs(std::move(managed), context, plan);
}

void CancelManagedJobs(const GroupDefinition &group, std::string_view event, const AnalysisContext &context,
                       Plan &plan) {
    const std::string owner = group.Key();
    for (const auto &[key, job] : context.catalog.jobs) {
        if (job->IsLive() && job->owner == owner) {
            CancelJob(*job, fmt::format("virtual compute group \"{}\" was {}", group.name, event), context, plan);
        }
    }
}

} // namespace stoker
