#include "executor/cache/hooks/served_file.hpp"

#include "executor/cache/block_cache.hpp"
#include "executor/cache/file_names.hpp"
#include "executor/cache/files/warming_target.hpp"
#include "executor/host/compat/memory_copy.hpp"
#include "executor/host/session.hpp"
#include "executor/plugin/plugin.hpp"
#include "executor/runtime/runtime.hpp"

namespace stoker {

namespace {

std::shared_ptr<BlockCache> CacheOfSession(duckdb::ClientContext &context) {
    const auto runtime = FindRuntime(*context.db);
    return runtime ? runtime->CacheOfGroup(SessionGroup(context)) : nullptr;
}

Identity IdentifyOrStepAside(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, Trust trust,
                             BlockCache &cache, std::optional<AttachedSnapshot> registered) {
    try {
        return Identify(opener, file, trust, cache, registered);
    } catch (const std::exception &error) {
        // Without Stoker nobody asks about a lake's file, so the store's refusal must come from the read itself.
        if (trust == Trust::ASK_ONCE && duckdb::ErrorData(error).Type() == duckdb::ExceptionType::HTTP) {
            return {};
        }
        throw;
    }
}

} // namespace

std::shared_ptr<ServedFile> ServedFile::Open(duckdb::FileOpener &opener, const duckdb::OpenFileInfo &file, Trust trust,
                                             std::optional<AttachedSnapshot> registered,
                                             const std::shared_ptr<Traffic> &traffic) {
    auto &context = *opener.TryGetClientContext();
    const auto warming = WarmingTarget::Of(context);
    const auto cache = warming ? warming->cache : CacheOfSession(context);
    const auto identity = cache ? IdentifyOrStepAside(opener, file, trust, *cache, registered) : Identity();
    if (!identity.key || identity.key->size_bytes == 0) {
        return nullptr;
    }

    std::shared_ptr<ServedFile> served(new ServedFile);
    served->version = identity.version;
    served->was_asked = identity.was_asked;
    served->cached = std::make_shared<CachedFile>(
        *cache, *identity.key, warming ? Admission::PROTECTED : Admission::PROBATION,
        std::bind_front(&RemoteFile::Read, identity.remote), warming ? warming->traffic : traffic);
    served->cached->MarkForLake(registered ? registered->lake_mark : 0);
    served->is_complete = served->cached->IsComplete();
    served->is_storing = served->is_complete || served->cached->CanStore();
    // WARM UP SELECT fetches what it needs and no guess. The file is opened now, since reading ahead may outlast the
    // transaction in which secrets can be looked up.
    served->wants_read_ahead =
        !served->is_complete && served->is_storing && !warming && identity.remote->AllowsReadAhead();
    // DuckDB never checks what it holds of a lake's file, which may be of another version.
    if (warming || (trust == Trust::ASK_ONCE && identity.was_asked)) {
        MemoryCopy(*context.db, file.path).Clear();
    }
    if (served->is_complete) {
        identity.remote->Close();
    }
    return served;
}

ServedFile::~ServedFile() {
    if (read_ahead) {
        read_ahead->Remove(number_in_scan);
    }
}

void ServedFile::Join(std::shared_ptr<ReadAhead> scan, size_t number, std::optional<uint64_t> footer_bytes) {
    read_ahead = std::move(scan);
    number_in_scan = number;
    if (footer_bytes) {
        read_ahead->Expect(number, cached, *footer_bytes);
    } else {
        read_ahead->Add(number, cached);
    }
}

void ServedFile::Read(uint64_t offset, std::span<std::byte> out) {
    if (offset > Key().size_bytes || out.size() > Key().size_bytes - offset) {
        throw duckdb::IOException("Cannot read %llu bytes at %llu of \"%s\", which has %llu", out.size(), offset,
                                  WithoutSignature(Key().path), Key().size_bytes);
    }
    if (read_ahead) {
        read_ahead->OnRead(number_in_scan, {offset, offset + out.size()});
    }
    cached->Read(offset, out);
}

} // namespace stoker
