#include "executor/storage/temporary_folder.hpp"

#include "tests/support/temporary_directory.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker::testing {
namespace {

namespace fs = std::filesystem;

TEST_CASE("only a temporary folder whose process has gone is removed", "[storage]") {
    const TemporaryDirectory parent;
    const TemporaryFolder live(parent.Path());
    const auto abandoned = TemporaryFolder(parent.Path()).path;
    const auto with_other_files = TemporaryFolder(parent.Path()).path;
    for (const auto &folder : {live.path, abandoned, with_other_files, parent.Path() / "stoker-mine"}) {
        fs::create_directories(folder / "groups/default");
    }
    fs::create_directory(with_other_files / "notes");

    RemoveAbandonedFolders(parent.Path());
    CHECK_FALSE(fs::exists(abandoned));
    CHECK(fs::exists(live.path));
    CHECK(fs::exists(with_other_files));
    CHECK(fs::exists(parent / "stoker-mine"));
}

} // namespace
} // namespace stoker::testing
