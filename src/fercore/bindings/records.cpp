// Records, and what works on them without an image: schemas, baselines and meshes.
#include "records.hpp"

#include "face/outputs.hpp"

namespace fercore::python {
namespace {

// The fields of a Face, packed without the room that this model does not use.
class Layout {
 public:
  Layout(const Schema& schema, bool regions) : schema_(schema) {
    for (std::size_t i = 0; i < bytes_.size(); ++i) {
      const Output& output = kOutputs[i];
      if (output.source == Output::Source::regions && !regions)
        bytes_[i] = kAbsent;
      else
        bytes_[i] =
            output.type == Output::Type::values ? 4 * schema.size(output) : int(output.bytes);
    }
  }

  // The layout that `records` have.
  static Layout of(const py::array& records, const Schema& schema) {
    for (const bool regions : {false, true}) {
      const Layout layout(schema, regions);
      if (records.ndim() == 1 && layout.dtype().equal(records.dtype())) return layout;
    }
    throw py::value_error("these are not the records of this model's faces");
  }

  // Built once for each layout: a record type costs more than a frame does.
  py::dtype dtype() const {
    static std::map<Bytes, py::handle> known;
    py::handle& found = known[bytes_];
    if (!found) {
      py::list fields;
      for_fields([&](const Output& output, int bytes) { fields.append(field_of(output, bytes)); });
      found = py::dtype::from_args(fields).release();
    }
    return py::reinterpret_borrow<py::dtype>(found);
  }

  py::array pack(const std::vector<Face>& faces) const {
    py::array records(dtype(), Shape{py::ssize_t(faces.size())});
    char* next = static_cast<char*>(records.mutable_data());
    for (const Face& face : faces) next = pack(face, next);
    return records;
  }

  // Calls use(face, index) for each record, without the GIL.
  template <class Use>
  void for_faces(const py::array& records, const Use& use) const {
    const char* first = static_cast<const char*>(records.data());
    const py::ssize_t count = records.shape(0), stride = records.strides(0);
    py::gil_scoped_release released;
    for (py::ssize_t index = 0; index < count; ++index) {
      Face face = schema_.blank();
      const char* next = first + index * stride;
      for_fields([&](const Output& output, int bytes) {
        std::memcpy(numbers(face, output), next, bytes);
        next += bytes;
      });
      use(face, index);
    }
  }

  // New records, of what change(face) makes of each.
  template <class Change>
  py::array changed(const py::array& records, const Change& change) const {
    py::array result(dtype(), Shape{records.shape(0)});
    char* next = static_cast<char*>(result.mutable_data());
    for_faces(records, [&](Face& face, py::ssize_t) {
      change(face);
      next = pack(face, next);
    });
    return result;
  }

 private:
  using Bytes = std::array<int, std::size(kOutputs)>;
  static constexpr int kAbsent = -1;

  static py::tuple field_of(const Output& output, int bytes) {
    if (output.type == Output::Type::int64) return py::make_tuple(output.name, "i8");
    if (output.type == Output::Type::int32) return py::make_tuple(output.name, "i4");
    py::tuple shape = py::make_tuple(bytes / 4);
    if (output.type == Output::Type::floats && bytes == 4) shape = py::tuple();
    if (output.offset == offsetof(Face, landmarks)) shape = py::make_tuple(5, 2);
    return py::make_tuple(output.name, "f4", shape);
  }

  template <class Use>
  void for_fields(const Use& use) const {
    for (std::size_t i = 0; i < bytes_.size(); ++i)
      if (bytes_[i] != kAbsent) use(kOutputs[i], bytes_[i]);
  }

  char* pack(const Face& face, char* next) const {
    for_fields([&](const Output& output, int bytes) {
      std::memcpy(next, numbers(face, output), bytes);
      next += bytes;
    });
    return next;
  }

  const Schema& schema_;
  Bytes bytes_;
};

py::tuple tuple_of(const Schema::Names& names) { return py::cast(names); }

py::tuple state_of(const NamedSchema& self) {
  return py::make_tuple(self.labels, self.columns, self.core.fingerprint());
}

void bind_schema(py::module_& module) {
  py::class_<NamedSchema>(module, "Schema")
      .def(py::init([](Schema::Names labels, Schema::Columns columns, std::uint32_t fingerprint) {
             return NamedSchema({std::move(labels), std::move(columns), fingerprint});
           }),
           "labels"_a, "columns"_a = Schema::Columns(), "fingerprint"_a = 0)
      .def_readonly("labels", &NamedSchema::labels)
      .def_readonly("unit_names", &NamedSchema::unit_names)
      .def_readonly("blendshape_names", &NamedSchema::blendshape_names)
      .def_readonly("columns", &NamedSchema::columns)
      .def_property_readonly("fingerprint",
                             [](const NamedSchema& self) { return self.core.fingerprint(); })
      .def(
          "dtype",
          [](const NamedSchema& self, bool regions) { return Layout(self.core, regions).dtype(); },
          "regions"_a = false)
      .def(
          "conclude",
          [](const NamedSchema& self, const py::array& records) {
            return Layout::of(records, self.core).changed(records, [&](Face& face) {
              self.core.roles().conclude(face);
            });
          },
          "records"_a)
      .def(
          "__eq__",
          [](const NamedSchema& a, const NamedSchema& b) { return state_of(a).equal(state_of(b)); },
          py::is_operator())
      .def("__hash__", [](const NamedSchema& self) { return py::hash(self.labels); })
      .def("__reduce__", [](const NamedSchema& self) {
        return py::make_tuple(py::type::of<NamedSchema>(), state_of(self));
      });
}

void bind_baseline(py::module_& module) {
  py::class_<Baseline>(module, "Baseline")
      .def(py::init([](const py::bytes& file) {
             const std::string_view bytes = file;
             return Baseline::from_memory(bytes.data(), bytes.size());
           }),
           "file"_a)
      .def_static(
          "of",
          [](const NamedSchema& schema, const py::array& records) {
            Baseline baseline(schema.core);
            Layout::of(records, schema.core).for_faces(records, [&](const Face& face, py::ssize_t) {
              baseline.add(face);
            });
            baseline.check(schema.core);
            return baseline;
          },
          "schema"_a, "records"_a)
      .def_property_readonly("faces", &Baseline::faces)
      .def("file",
           [](const Baseline& self) {
             const std::vector<char> file = self.file();
             return py::bytes(file.data(), file.size());
           })
      .def(
          "apply",
          [](const Baseline& self, const NamedSchema& schema, const py::array& records) {
            self.check(schema.core);
            return Layout::of(records, schema.core).changed(records, [&](Face& face) {
              self.apply(face);
            });
          },
          "schema"_a, "records"_a);
}

}  // namespace

NamedSchema::NamedSchema(const Schema& schema)
    : core(schema),
      labels(tuple_of(schema.labels())),
      unit_names(tuple_of(schema.unit_names())),
      blendshape_names(tuple_of(schema.blendshape_names())) {
  for (const auto& [field, names] : schema.columns()) columns[py::str(field)] = tuple_of(names);
}

py::array records_of(const std::vector<Face>& faces, const Schema& schema, bool regions) {
  return Layout(schema, regions).pack(faces);
}

py::array meshes_of(const Model& model, const py::array& records) {
  const Layout layout = Layout::of(records, model.schema());
  py::array_t<float> meshes(Shape{records.shape(0), kMeshPoints, 3});
  Mesh* first = reinterpret_cast<Mesh*>(meshes.mutable_data());
  layout.for_faces(records,
                   [&](const Face& face, py::ssize_t index) { first[index] = model.mesh(face); });
  return meshes;
}

void bind_records(py::module_& module) {
  py::list heads;
  for (const Output& output : kOutputs)
    if (output.source == Output::Source::head) heads.append(output.name);
  module.attr("HEAD_FIELDS") = py::tuple(heads);
  module.attr("MESH_POINTS") = kMeshPoints;
  bind_schema(module);
  bind_baseline(module);
}

}  // namespace fercore::python
