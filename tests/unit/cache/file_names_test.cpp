#include "executor/cache/file_names.hpp"

#include <catch2/catch_test_macros.hpp>

namespace stoker {
namespace {

const std::string UUID = "019b68f1-7c2e-7a31-9d55-0a1b2c3d4e5f";

TEST_CASE("only a name that DuckLake could have made is trusted", "[cache]") {
    for (const auto *ending : {".parquet", "-delete.parquet", "-delete.puffin", ".parquet?sig=a/b"}) {
        CHECK(IsNamedByDuckLake("s3://b/t/ducklake-" + UUID + ending));
    }
    CHECK_FALSE(IsNamedByDuckLake("s3://b/ducklake-export.parquet"));
    CHECK_FALSE(IsNamedByDuckLake("s3://b/ducklake-"));
    CHECK_FALSE(IsNamedByDuckLake("s3://b/ducklake-" + UUID + ".csv"));
    CHECK_FALSE(IsNamedByDuckLake("s3://b/ducklake-" + UUID + "-latest.parquet"));
    CHECK_FALSE(IsNamedByDuckLake("s3://b/part-" + UUID + ".parquet"));
    CHECK(HasUuidInName("s3://b/part-" + UUID + ".parquet"));
    CHECK_FALSE(HasUuidInName("s3://b/" + UUID + "/latest.parquet"));
}

TEST_CASE("a URL loses its signature, and nothing that may name the file", "[cache]") {
    CHECK(WithoutSignature("https://h/f?X-Amz-Date=1&versionId=7&X-Amz-Signature=2") == "https://h/f?versionId=7");
    CHECK(WithoutSignature("https://h/f?sv=1&se=2&sig=3") == "https://h/f");
    CHECK(WithoutSignature("s3://b/f?s3_endpoint=e&s3_secret_access_key=k") == "s3://b/f?s3_endpoint=e");
    for (const auto *same : {"https://h/f?st=texas&policy=2", "https://h/f?", "https://h/f?&", "/local/f?sig=1"}) {
        CHECK(WithoutSignature(same) == same);
    }
}

} // namespace
} // namespace stoker
