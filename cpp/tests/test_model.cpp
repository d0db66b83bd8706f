#include <cmath>
#include <system_error>

#include "editable_model.hpp"
#include "model/checksum.hpp"
#include "model/fields.hpp"

namespace fercore::testing {
namespace {

Model loaded(const std::vector<char>& file) { return Model::from_memory(file.data(), file.size()); }

template <class T>
bool refuses(const std::string& name, const std::vector<T>& values) {
  const std::vector<char> file =
      pack_tensors(EditableModel(builtin_model_file()).set(name, values).tensors);
  return throws<ModelError>([&] { loaded(file); });
}

}  // namespace

TEST(the_checksum_is_crc_32) {
  CHECK(checksum("123456789") == 0xCBF43926);
  CHECK(checksum("The quick brown fox jumps over the lazy dog") == 0x414FA339);
}

TEST(damaged_and_mistaken_files_are_refused) {
  const std::string_view file = builtin_detector_file();
  for (int round = 0; round < 40; ++round) {
    std::string damaged(file);
    const int at = round < 20 ? round : random_between(0, int(file.size()) - 1);
    damaged[at] ^= char(1 << round % 8);
    CHECK_THROWS(ModelError, Detector::from_memory(damaged.data(), damaged.size()));
    CHECK_THROWS(ModelError, Detector::from_memory(file.data(), at));
  }
  CHECK_THROWS(ModelError, Model::from_memory(file.data(), file.size()));
  CHECK_THROWS(std::system_error, Model::load("no such file.fer"));
}

TEST(senseless_settings_are_refused) {
  CHECK(!refuses("crop.margin", std::vector{2}));
  CHECK(refuses("crop.margin", std::vector{30}));
  CHECK(refuses("crop.side", std::vector{1 << 30}));
  CHECK(refuses("crop.side", std::vector{128}));
  CHECK(refuses("network.layers", std::vector{1 << 30}));
  CHECK(refuses("network.1.stride", std::vector{0}));
  CHECK(refuses("network.1.padding", std::vector{1000}));
  CHECK(refuses("calibration.sharpness", std::vector<float>(3, NAN)));
  CHECK(refuses("crop.landmarks", std::vector<float>(10, 0.5f)));
  CHECK(refuses("labels", std::vector{'a', '\n', 'a'}));
}

TEST(a_senseless_table_of_heads_is_refused) {
  const std::vector<Tensor> tensors = unpack_tensors(builtin_model_file());
  const std::string table(Fields(tensors).text("heads"));
  const auto refuses_with = [&](const std::string& old, const std::string& changed) {
    const std::string text = std::string(table).replace(table.find(old), old.size(), changed);
    return refuses("heads", std::vector<char>(text.begin(), text.end()));
  };
  CHECK(!refuses_with("faint", "of_a_later_release"));
  CHECK(refuses_with("faint", "expression"));
  CHECK(refuses_with("faint 8", "faint 9"));
  CHECK(refuses_with("faint 8", "faint -8"));
  CHECK(refuses_with("faint 8 linear", "faint"));
  CHECK(refuses_with("covered", "hidden"));
  CHECK(refuses_with("softmax", "tanh"));
  CHECK(refuses_with("softmax", "linear"));
  CHECK(refuses("heads.action_units.names", std::vector{'a'}));
  CHECK(refuses("embedding.layer", std::vector{0}));
}

TEST(absurd_sizes_are_refused_before_memory_is_allocated) {
  std::vector<char> file =
      pack_tensors(EditableModel().set("kind", std::vector<float>(1), {1, 1}).tensors);
  const std::size_t count_at = 12, shape_at = 32;
  for (std::size_t at : {count_at, shape_at, shape_at + 4}) {
    std::vector<char> absurd = file;
    absurd[at + 3] = 3;
    const std::uint32_t sum = checksum({absurd.data(), absurd.size() - 4});
    std::copy_n(reinterpret_cast<const char*>(&sum), 4, absurd.end() - 4);
    largest_allocation();
    CHECK_THROWS(ModelError, loaded(absurd));
    CHECK(largest_allocation() < 4096);
  }
}

TEST(saved_models_of_every_method_run) {
  for (const char* method : {"embedding", "merged", "rsb", "polynomials"}) {
    const Analyzer analyzer(
        Model::load(FERCORE_SAVED_MODELS "/v1/" + std::string(method) + ".fer"));
    CHECK(analyzer.labels()[analyzer.analyze(portrait().view()).at(0).scores.best()] == "upright");
  }
}

}  // namespace fercore::testing
