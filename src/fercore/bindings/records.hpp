// Faces as NumPy records, whose type follows from kOutputs and the model's schema.
#pragma once

#include "arrays.hpp"

namespace fercore::python {

template <class Work>
auto without_gil(const Work& work) {
  py::gil_scoped_release released;
  return work();
}

// A schema whose names are turned into Python's objects once.
struct NamedSchema {
  explicit NamedSchema(const Schema& schema);

  Schema core;
  py::tuple labels, unit_names, blendshape_names;
  py::dict columns;
};

py::array records_of(const std::vector<Face>& faces, const Schema& schema, bool regions = false);

py::array meshes_of(const Model& model, const py::array& records);

void bind_records(py::module_& module);
void bind_tracking(py::module_& module);
void share_with_cython(py::module_& module);

}  // namespace fercore::python
