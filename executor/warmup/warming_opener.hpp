#pragma once

#include <duckdb/main/client_context_file_opener.hpp>

namespace stoker {

//! Opens files as a session does, in the way that suits a job. It must outlive them.
class WarmingOpener final : public duckdb::ClientContextFileOpener {
public:
    using ClientContextFileOpener::ClientContextFileOpener;

    //! httpfs would retry unseen, and sleep through a stop. A job retries by itself, and shows each failure.
    duckdb::SettingLookupResult TryGetCurrentSetting(const std::string &key, duckdb::Value &result) override {
        if (key != "http_retries") {
            return ClientContextFileOpener::TryGetCurrentSetting(key, result);
        }
        result = duckdb::Value::UBIGINT(0);
        return duckdb::SettingLookupResult(duckdb::SettingScope::LOCAL);
    }

    duckdb::SettingLookupResult TryGetCurrentSetting(const std::string &key, duckdb::Value &result,
                                                     duckdb::FileOpenerInfo &) override {
        return TryGetCurrentSetting(key, result);
    }
};

} // namespace stoker
