// The tracker, and its event logic alone.
#include <mutex>

#include "records.hpp"

namespace fercore::python {
namespace {

// Python threads may share one of these by mistake; that must not corrupt memory.
template <class Value>
class Locked {
 public:
  Locked(Value value, const Schema& names, bool with_regions = false)
      : schema(names), regions(with_regions), value_(std::move(value)) {}

  // Runs work(value) without the GIL, and returns a copy of its result.
  template <class Work>
  auto use(const Work& work) {
    return without_gil([&] {
      const std::lock_guard<std::mutex> lock(busy_);
      return work(value_);
    });
  }

  // For work so short that getting the GIL back would take longer.
  template <class Work>
  auto peek(const Work& work) {
    const std::unique_lock<std::mutex> lock(busy_, std::try_to_lock);
    return lock ? work(value_) : use(work);
  }

  const Schema schema;
  const bool regions;

 private:
  Value value_;
  std::mutex busy_;
};

py::list tuples_of(const std::vector<Event>& events, const Schema& schema) {
  constexpr const char* kKinds[] = {"appeared", "left", "started", "ended"};
  py::list tuples;
  for (const Event& event : events) {
    const char* kind = kKinds[int(event.kind)];
    if (event.expression < 0)
      tuples.append(py::make_tuple(kind, event.track_id, event.time, py::none(), event.onset,
                                   py::none(), py::none()));
    else
      tuples.append(py::make_tuple(kind, event.track_id, event.time,
                                   schema.labels()[event.expression], event.onset, event.peak,
                                   event.confidence));
  }
  return tuples;
}

void bind_tracker(py::module_& module) {
  using Self = Locked<Tracker>;
  const TrackerOptions usual;
  py::class_<Self>(module, "Tracker")
      .def(py::init([](const Analyzer& analyzer, double smoothing, double max_gap, int max_faces,
                       double min_duration, bool regions) {
             return new Self(
                 Tracker(analyzer, {smoothing, max_gap, max_faces, min_duration, regions}),
                 analyzer.schema(), regions);
           }),
           "analyzer"_a, "smoothing"_a = usual.smoothing, "max_gap"_a = usual.max_gap,
           "max_faces"_a = usual.max_faces, "min_duration"_a = usual.min_duration,
           "regions"_a = usual.regions)
      .def(
          "update",
          [](Self& self, py::handle frame, double seconds, std::string_view order, int bit_depth) {
            const Images images = Images::one(frame, order, bit_depth);
            return records_of(
                self.use([&](Tracker& tracker) { return tracker.update(images[0], seconds); }),
                self.schema, self.regions);
          },
          "frame"_a, "seconds"_a, "order"_a = "bgr", "bit_depth"_a = 0)
      .def_property_readonly("events",
                             [](Self& self) {
                               return tuples_of(
                                   self.peek([](Tracker& tracker) { return tracker.events(); }),
                                   self.schema);
                             })
      .def_property_readonly(
          "left_out",
          [](Self& self) { return self.peek([](Tracker& tracker) { return tracker.left_out(); }); })
      .def("finish",
           [](Self& self) {
             return tuples_of(self.use([](Tracker& tracker) { return tracker.finish(); }),
                              self.schema);
           })
      .def(
          "set_baseline",
          [](Self& self, std::optional<std::int64_t> track_id,
             const std::optional<Baseline>& baseline) {
            self.use([&](Tracker& tracker) {
              track_id ? tracker.set_baseline(*track_id, baseline) : tracker.set_baseline(baseline);
            });
          },
          "track_id"_a, "baseline"_a)
      .def(
          "baseline",
          [](Self& self, std::int64_t track_id) {
            return self.use([&](Tracker& tracker) { return tracker.baseline(track_id); });
          },
          "track_id"_a);
}

py::list update_events(Locked<ExpressionEvents>& self, const Packed<double>& times,
                       const Packed<float>& scores) {
  Scores row;
  row.count = int(self.schema.labels().size());
  require(times.ndim() == 1 && scores.ndim() == 2 && scores.shape(0) == times.shape(0) &&
              scores.shape(1) == row.count,
          "times must have shape (n,), and scores (n, labels)");
  const auto find = [&](ExpressionEvents& finder) {
    std::vector<Event> events;
    for (py::ssize_t i = 0; i < times.shape(0); ++i) {
      std::copy_n(scores.data() + i * row.count, row.count, row.values.begin());
      const auto [ended, started] = finder.update(times.data()[i], row);
      if (ended) events.push_back(*ended);
      if (started) events.push_back(*started);
    }
    return events;
  };
  return tuples_of(self.use(find), self.schema);
}

void bind_expression_events(py::module_& module) {
  using Self = Locked<ExpressionEvents>;
  py::class_<Self>(module, "ExpressionEvents")
      .def(py::init([](Schema::Names labels, double min_duration, std::int64_t track_id) {
             const Schema schema(std::move(labels));
             return new Self({schema.roles(), min_duration, track_id}, schema);
           }),
           "labels"_a, "min_duration"_a = TrackerOptions().min_duration, "track_id"_a = 1)
      .def("update", update_events, "times"_a, "scores"_a)
      .def("finish", [](Self& self) {
        const auto ended = self.use([](ExpressionEvents& finder) { return finder.finish(); });
        return ended ? tuples_of({*ended}, self.schema) : py::list();
      });
}

}  // namespace

void bind_tracking(py::module_& module) {
  bind_tracker(module);
  bind_expression_events(module);
}

}  // namespace fercore::python
