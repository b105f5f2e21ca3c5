#include "catalog/warmup/job_definition.hpp"

namespace stoker {

void MapJson(JsonFields &fields, JobTable &item) {
    fields.Required("table", item.table);
    fields("partition", item.partition);
}

void MapJson(JsonFields &fields, JobLake &lake) {
    fields.Required("id", lake.id);
    fields("alias", lake.alias);
    fields("snapshot_id", lake.snapshot_id);
    fields("required", lake.required);
}

void MapJson(JsonFields &fields, JobEnd &end) {
    fields.Required("state", end.state);
    fields("time_us", end.time);
    fields("message", end.message);
    fields("started_at_us", end.started_at);
    fields("finished_files", end.finished_files);
    fields("all_files", end.all_files);
    fields("skipped_bytes", end.skipped_bytes);
}

void MapJson(JsonFields &fields, JobDefinition &job) {
    fields.Required("id", job.id);
    fields("name", job.name);
    fields("source", job.source);
    fields.Required("target", job.target);
    fields.Required("tables", job.tables);
    fields("filter", job.filter);
    fields.Required("mode", job.mode);
    fields("interval_us", job.interval);
    fields("backfill", job.backfill);
    fields("force", job.force);
    fields("max_bytes_per_second", job.max_bytes_per_second);
    fields("pool", job.pool);
    fields("owner", job.owner);
    fields.Required("created_at_us", job.created_at);
    fields("lakes", job.lakes);
    fields("end", job.end);
    fields("endpoint_digest", job.endpoint_digest);
    fields.KeepUnknown(job.unknown);
}

} // namespace stoker
